package fetch

// Share has this process keep to its part of each endpoint's maxRequestsPerSecond, where so many use them.
func (p *Pool) Share(processes int) {
	for _, e := range p.endpoints {
		e.Share(processes)
	}
}
