package decode

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/math"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

var integerPattern = regexp.MustCompile(`^(-?)(?:(\d{1,100})|0[xX]([[:xdigit:]]{1,100}))$`)

// ParseAddress reads an address that is in lower case, in upper case, or has a valid EIP-55 checksum.
func ParseAddress(text string) (chain.Address, error) {
	decoded, err := parseHex(text, common.AddressLength)
	if err != nil {
		return chain.Address{}, fmt.Errorf("address %w", err)
	}
	address, digits := chain.Address(decoded), text[2:]
	if digits != strings.ToLower(digits) && digits != strings.ToUpper(digits) && digits != address.Hex()[2:] {
		// Showing the right checksum would invite people to paste a mistyped address back in.
		return chain.Address{}, fmt.Errorf("address %s has a wrong EIP-55 checksum, so a digit may be mistyped: "+
			"copy it again, or write it in lower case", quote(text))
	}
	return address, nil
}

// parseHex reads 0x and the given number of bytes, which may be anyLength.
func parseHex(text string, size int) ([]byte, error) {
	if !strings.HasPrefix(text, "0x") && !strings.HasPrefix(text, "0X") {
		return nil, fmt.Errorf("%s does not start with 0x", quote(text))
	}
	digits := text[2:]
	decoded, err := hex.DecodeString(digits)
	if bad, ok := errors.AsType[hex.InvalidByteError](err); ok {
		at := strings.IndexByte(digits, byte(bad))
		return nil, fmt.Errorf("%s has %.1q, which is not a hex digit", quote(text), digits[at:])
	}
	if size != anyLength && len(digits) != 2*size {
		return nil, fmt.Errorf("%s has the wrong length: %d hex digits instead of %d", quote(text), len(digits), 2*size)
	}
	if err != nil {
		return nil, fmt.Errorf("%s has an odd number of hex digits", quote(text))
	}
	return decoded, nil
}

// parse reads a value as a user writes it, and returns its word, or the content of bytes or a string.
func (t *abiType) parse(text string) ([]byte, error) {
	switch t.kind {
	case kindString:
		return []byte(text), nil
	case kindBytes:
		return parseHex(text, anyLength)
	case kindFixedBytes:
		decoded, err := parseHex(text, t.to)
		return common.RightPadBytes(decoded, wordSize), err
	case kindAddress:
		address, err := ParseAddress(text)
		return common.LeftPadBytes(address[:], wordSize), err
	case kindBool:
		bit, known := map[string]byte{"false": 0, "true": 1}[strings.ToLower(text)]
		if !known {
			return nil, fmt.Errorf("%s is neither true nor false", quote(text))
		}
		return common.LeftPadBytes([]byte{bit}, wordSize), nil
	case kindInteger:
		return t.parseInteger(text)
	default:
		return nil, fmt.Errorf("a condition cannot test the type %s", t.canonical)
	}
}

func (t *abiType) parseInteger(text string) ([]byte, error) {
	match := integerPattern.FindStringSubmatch(text)
	if match == nil {
		return nil, fmt.Errorf("%s is not a whole number in decimal or 0x hex digits", quote(text))
	}
	base := 10
	if match[3] != "" {
		base = 16
	}
	n, _ := new(big.Int).SetString(match[1]+match[2]+match[3], base)
	negative, overlong := n.Sign() < 0, n.BitLen() > 8*wordSize
	encoded := math.U256Bytes(n)
	if w := wordAt(encoded); overlong || negative != t.isNegative(w) || !t.holds(w) {
		return nil, fmt.Errorf("%s is out of range for %s", quote(text), t.canonical)
	}
	return encoded, nil
}
