# yaml-language-server: $schema=policy.schema.json
# For `wireproof probe plaza URL --accounts FILE --profile FILE --allow-writes`.
party: server
require:
  - plaza.schema.*
  - plaza.authority.credential
  - plaza.authority.own-keys
  - plaza.bundle.*
  - plaza.key.revoked-or-expired
  - plaza.channel.*
  - plaza.envelope.*
  - plaza.receipt.*
  - plaza.receive.*
  - plaza.ack.*
  - plaza.renewal.allowed
  - plaza.renewal.key-changed
except:
  # A relay need not show a channel's keys in its replies.
  - plaza.channel.reported-pins
