# The layouts of sodium-client.mjs, for the relay that it talks to. Binary, and unlike the fixtures' in every part.
format: wireproof.profile/1
plaza:
  layouts:
    key_proof: { each: prefix-u16be, parts: [reef.possession, $protocol, $suite, $origin, $keys] }
    fingerprint: { each: prefix-u16be, parts: [reef.identity, $keys] }
    keys:
      - $bundle.visitor_id | uuid
      - $bundle.device_id | uuid
      - $bundle.key_id | uuid
      - $bundle.signing_public_key.x | decode
      - $bundle.encryption_public_key.x | decode
      - $bundle.created_at | millis | u64be
      - $bundle.expires_at | millis | u64be
    offer:
      each: prefix-u16be
      parts:
        - reef.invite
        - $protocol
        - $suite
        - $origin
        - $offer.connection_id
        - $offer.channel_id
        - $fingerprint(signer) | sha256
        - $fingerprint(peer) | sha256
        - $offer.expires_at
    offer_digest: { each: prefix-u16be, parts: [reef.invited, $offer | sha256, $offer.signature] }
    acceptance: { each: prefix-u16be, parts: [reef.consent, $offer_digest | sha256] }
    envelope_header:
      array:
        - reef.header
        - $envelope.connection_id
        - $envelope.channel_id
        - $envelope.message_id
        - $envelope.sent_at
    envelope:
      array:
        - reef.letter
        - $envelope.protocol
        - $envelope.suite
        - $envelope.origin
        - $envelope.message_id
        - $envelope.channel_id
        - $envelope.connection_id
        - $envelope.round_no
        - $envelope.sender_id
        - $envelope.sender_key_id
        - $envelope.recipient_id
        - $envelope.recipient_key_id
        - $envelope.sent_at
        - $envelope.expires_at
        - $envelope.ciphertext
    envelope_digest: { each: prefix-u16be, parts: [reef.stored, $envelope | sha256, $envelope.signature] }
    acknowledgement:
      each: prefix-u16be
      parts:
        - reef.receipt
        - $acknowledgement.connection_id
        - $acknowledgement.channel_id
        - $acknowledgement.key_id
        - $acknowledgement.message_id
        - $envelope_digest | sha256
