package dex

// entryHead is the length of an entry before its data: the address, and the sizes of data, offset and length.
const entryHead = 20 + 3

// program makes each entry's STATICCALL, and returns for each a byte (0 failed, 1 short, 2 whole) and the wanted bytes.
// Memory holds the entry's head at 0, its data at 32, and the output from 512. A creation pays 200 gas for each byte
// that it returns, so a call that starves the later ones of gas fails the whole, and cannot make them look reverted.
var program = func() []byte {
	const loop, next, end, entries, output = "loop", "next", "end", "entries", 512
	field := func(i int) []any { return []any{0, opMLOAD, i, opBYTE} }
	size, offset, length := field(20), field(21), field(22)
	return assemble(
		output, entries, // out, in
		label(loop), opJUMPDEST, opCODESIZE, opDUP2, opLT, opISZERO, end, opJUMPI,
		entryHead, opDUP2, 0, opCODECOPY, entryHead, opADD,
		size, opDUP2, 32, opCODECOPY, size, opADD,
		0, 0, size, 32, 0, opMLOAD, 96, opSHR, 200_000, opSTATICCALL, // out, in, succeeded
		offset, length, opADD, opRETURNDATASIZE, opLT, opISZERO, opDUP2, opAND, // out, in, succeeded, whole
		opSWAP1, opDUP2, opADD, opDUP4, opMSTORE8, // out, in, whole
		opISZERO, next, opJUMPI,
		length, offset, opDUP4, 1, opADD, opRETURNDATACOPY,
		label(next), opJUMPDEST, opSWAP1, length, opADD, 1, opADD, opSWAP1, loop, opJUMP,
		label(end), opJUMPDEST, opPOP, output, opSWAP1, opSUB, output, opRETURN,
		label(entries),
	)
}()

type label string

// go-ethereum has these too, but only along with its whole EVM.
type opcode byte

const (
	opADD            opcode = 0x01
	opSUB            opcode = 0x03
	opLT             opcode = 0x10
	opISZERO         opcode = 0x15
	opAND            opcode = 0x16
	opBYTE           opcode = 0x1a
	opSHR            opcode = 0x1c
	opCODESIZE       opcode = 0x38
	opCODECOPY       opcode = 0x39
	opRETURNDATASIZE opcode = 0x3d
	opRETURNDATACOPY opcode = 0x3e
	opPOP            opcode = 0x50
	opMLOAD          opcode = 0x51
	opMSTORE8        opcode = 0x53
	opJUMP           opcode = 0x56
	opJUMPI          opcode = 0x57
	opJUMPDEST       opcode = 0x5b
	opPUSH3          opcode = 0x62
	opDUP2           opcode = 0x81
	opDUP4           opcode = 0x83
	opSWAP1          opcode = 0x90
	opRETURN         opcode = 0xf3
	opSTATICCALL     opcode = 0xfa
)

// assemble takes opcodes, labels, lists of further items, and numbers or the names of labels to push.
func assemble(items ...any) (code []byte) {
	places := map[string]int{}
	var emit func(any)
	emit = func(item any) {
		switch item := item.(type) {
		case []any:
			for _, inner := range item {
				emit(inner)
			}
		case opcode:
			code = append(code, byte(item))
		case label:
			places[string(item)] = len(code)
		case string:
			emit(places[item])
		case int:
			code = append(code, byte(opPUSH3), byte(item>>16), byte(item>>8), byte(item))
		}
	}
	emit(items) // to find the labels
	code = nil
	emit(items)
	return code
}
