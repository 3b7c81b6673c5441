# For the log that nginx.conf in this folder writes. Use it as --map nginx.
ended: /ended
duration_s: /duration
method: /method
url: "{/scheme}://{/host}{/uri}"
status: /status
request_headers: /request_headers
request_body: { base64: /request_body }
response_headers: /response_headers
response_body: { base64: /response_body }
