package fetch

// Traits is what a chain has shown of itself.
type Traits struct {
	// Roots says that a block with logs has recomputed, so that a mismatch is an endpoint's fault.
	Roots bool `json:"roots,omitempty"`
	// Blooms says that a bloom has recomputed, and BadBlooms that one of a proven block has not.
	Blooms    bool `json:"blooms,omitempty"`
	BadBlooms bool `json:"badBlooms,omitempty"`
	// Tag says that an endpoint has served the finalized tag.
	Tag bool `json:"tag,omitempty"`
}

// Learn adds to the traits, and returns them all.
func (p *Pool) Learn(t Traits) Traits {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traits = Traits{p.traits.Roots || t.Roots, p.traits.Blooms || t.Blooms, p.traits.BadBlooms || t.BadBlooms, p.traits.Tag || t.Tag}
	return p.traits
}

func (p *Pool) bloomsRecompute() bool {
	t := p.Learn(Traits{})
	return !p.preset.UnusableBlooms && !t.BadBlooms && (p.preset.Known() || t.Blooms)
}
