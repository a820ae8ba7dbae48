package decode

import (
	"encoding/hex"
	"unicode/utf8"
)

// escapeBlock is the first of 256 private-use characters, each of which stands for one byte that text cannot hold.
const escapeBlock = 0x10FE00

// StringBytesSQL creates string_bytes(text), which returns the bytes that a stored string had on the chain.
const StringBytesSQL = `CREATE FUNCTION string_bytes(text) RETURNS bytea
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
  SELECT coalesce(string_agg(
    CASE WHEN ascii(letter) >> 8 = x'10FE'::integer
      THEN set_byte(decode('00', 'hex'), 0, ascii(letter) & 255)
      ELSE convert_to(letter, 'UTF8')
    END, ''::bytea ORDER BY place), ''::bytea)
  FROM string_to_table($1, NULL) WITH ORDINALITY AS letters (letter, place)
$$;`

// appendString appends any bytes as text that PostgreSQL accepts, optionally for the inside of a JSON string.
// NUL and invalid UTF-8 move into the escape block. So do the bytes of the block's own characters, which leaves
// one way to read the result.
func appendString(buf, text []byte, inJSON bool) []byte {
	copied := 0
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b >= utf8.RuneSelf {
			if r, size := utf8.DecodeRune(text[i:]); size > 1 && r&^0xff != escapeBlock {
				i += size - 1
				continue
			}
		} else if b != 0 && (!inJSON || b >= ' ' && b != '"' && b != '\\') {
			continue
		}
		buf = append(buf, text[copied:i]...)
		copied = i + 1
		if b == 0 || b >= utf8.RuneSelf {
			buf = utf8.AppendRune(buf, escapeBlock+rune(b))
		} else {
			buf = hex.AppendEncode(append(buf, `\u00`...), text[i:i+1])
		}
	}
	return append(buf, text[copied:]...)
}
