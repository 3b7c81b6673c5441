# For Apache APISIX's file-logger in its default format. Use it as --map apisix.
# Give each route to be audited this plugin, with no log_format there or in the plugin's metadata:
#
#     plugins:
#       file-logger:
#         path: logs/wireproof.jsonl
#         include_req_body: true
#         include_resp_body: true
#
# The log holds tokens, so guard it.
started: /start_time
duration_ms: /latency
method: /request/method
url: /request/url
status: /response/status
request_headers: /request/headers
request_body: /request/body
response_headers: /response/headers
response_body: /response/body
