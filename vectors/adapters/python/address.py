"""A caller's address: bech32 (BIP-173) over the first 20 bytes of its public key's hash."""

from hashlib import sha256

from op import sized

PREFIX = "agnt"
ALPHABET = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
GENERATOR = (0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)


def address_of(public_key: bytes) -> str:
    key_hash = sha256(sized(public_key, 32, "the key")).digest()
    data = five_bit_words(int.from_bytes(key_hash[:20], "big"), 32)
    prefix = [ord(letter) >> 5 for letter in PREFIX] + [0] + [ord(letter) & 31 for letter in PREFIX]
    checksum = five_bit_words(remainder(prefix + data + [0] * 6) ^ 1, 6)
    return PREFIX + "1" + "".join(ALPHABET[word] for word in data + checksum)


def five_bit_words(number: int, count: int) -> list[int]:
    return [(number >> 5 * place) & 31 for place in reversed(range(count))]


def remainder(words: list[int]) -> int:
    state = 1
    for word in words:
        overflow, kept = divmod(state, 1 << 25)
        state = kept << 5 | word
        for bit, term in enumerate(GENERATOR):
            if overflow >> bit & 1:
                state ^= term
    return state
