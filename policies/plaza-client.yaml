# yaml-language-server: $schema=policy.schema.json
# For a recording in which two clients publish keys, open a channel, and send, read and acknowledge at least two
# messages, audited with --profile and --keys.
party: client
require:
  - plaza.request.*
  - plaza.schema.publish
  - plaza.schema.offer
  - plaza.schema.accept
  - plaza.schema.send
  - plaza.schema.receive
  - plaza.schema.ack
  - plaza.bundle.*
  - plaza.channel.*
  - plaza.envelope.*
  - plaza.ack.signature
  - plaza.layout.*
  - plaza.seal.*
  - plaza.secrecy.*
except:
  # These need a request to be sent twice.
  - plaza.envelope.stable-id
  - plaza.bundle.stable-key-id
