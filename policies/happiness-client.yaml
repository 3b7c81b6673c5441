# yaml-language-server: $schema=policy.schema.json
# For a recording in which the client checks in at least twice, audited with --keys.
party: client
require:
  - happiness.auth.required
  - happiness.auth.signature
  - happiness.auth.fresh-nonce
  - happiness.envelope.*
  - happiness.checkin.*
  - happiness.secrecy.*
