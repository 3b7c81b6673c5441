// CommonJS. Every value is a parameter of its own; times are Dates, and keys and digests are bytes.
module.exports = { ...require("./lib/wire"), version: require("./version.json").version };
