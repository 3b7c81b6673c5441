# yaml-language-server: $schema=policy.schema.json
# For `wireproof probe happiness URL --allow-writes`, against a service whose intake is open.
party: server
require:
  - happiness.auth.*
  - happiness.reply.*
  - happiness.envelope.*
  - happiness.record.*
  - happiness.create.*
  - happiness.consent.*
  - happiness.reads.*
  - happiness.export.shape
  - happiness.delete.*
  - happiness.aggregate.content
  - happiness.secrecy.plaintext
except:
  # No client can bring about a busy store or an interrupted deletion.
  - happiness.reply.contention
  - happiness.delete.partial
