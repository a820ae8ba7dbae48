package decode

// Shape is the structure of a stored value, for those who describe it to others.
type Shape struct {
	// Type is in Solidity. An indexed argument that its topic holds as a hash is a bytes32.
	Type string
	// Size is the length of an address or a bytesN, and else 0.
	Size int
	// Element is set for an array, and Components for a tuple.
	Element    *Shape
	Components []Component
	// Keyed says that a tuple is a JSON object. Without distinct names it is an array.
	Keyed bool
}

// Component is a part of a tuple.
type Component struct {
	Name string
	*Shape
}

// Shape returns the shape of one of the event's columns.
func (e *Event) Shape(column int) *Shape { return e.inputs[column].stored().shape() }

func (t *abiType) shape() *Shape {
	s := &Shape{Type: t.canonical, Size: t.to - t.from, Keyed: t.keyed}
	if s.Type == "" {
		s.Type = "bytes32"
	}
	if t.element != nil {
		s.Element = t.element.shape()
	}
	for _, c := range t.components {
		s.Components = append(s.Components, Component{c.name, c.typ.shape()})
	}
	return s
}
