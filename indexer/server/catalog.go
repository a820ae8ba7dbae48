package server

import (
	"net/http"

	"github.com/chainindexer/chainindexer/indexer/query"
)

// contents is what an indexer serves.
type contents struct {
	Name      string           `json:"name"`
	ChainID   int64            `json:"chainId"`
	Contracts []query.Contract `json:"contracts"`
	Events    []entry          `json:"events"`
	Rollups   []entry          `json:"rollups"`
	// Others are the lists that do not follow from the contracts.
	Others []entry `json:"others"`
	Pools  bool    `json:"pools"`
}

type entry struct {
	View      string        `json:"view"`
	Path      string        `json:"path"`
	Contract  string        `json:"contract,omitempty"`
	Event     string        `json:"event,omitempty"`
	Signature string        `json:"signature,omitempty"`
	Columns   []entryColumn `json:"columns"`
}

type entryColumn struct {
	Name     string     `json:"name"`
	Type     query.Kind `json:"type"`
	List     bool       `json:"list,omitempty"`
	ABIType  string     `json:"abiType,omitempty"`
	Argument bool       `json:"argument,omitempty"`
	// Indexed says that a filter on this column alone has an index.
	Indexed bool `json:"indexed,omitempty"`
}

func serveCatalog(source *Source, w http.ResponseWriter, r *http.Request) error {
	if err := parametersOf(r).done(); err != nil {
		return err
	}
	catalog, err := source.DB.Catalog(r.Context())
	if err != nil {
		return err
	}
	spec := &source.Resource.Spec
	c := contents{Name: source.Resource.Name, ChainID: spec.ChainID, Pools: spec.Pools != nil, Events: []entry{}, Rollups: []entry{}, Others: []entry{}}
	if c.Contracts, err = source.DB.Contracts(r.Context()); err != nil {
		return err
	}
	for _, resource := range catalog.Resources {
		switch e := entryOf(resource); {
		case resource.ContractID != 0:
			c.Events = append(c.Events, e)
		case resource.Rollup:
			c.Rollups = append(c.Rollups, e)
		default:
			c.Others = append(c.Others, e)
		}
	}
	return writeJSON(w, c)
}

func entryOf(r *query.Resource) entry {
	e := entry{View: r.Name, Path: r.Paths[0], Contract: r.Contract, Event: r.Event}
	for _, column := range r.Columns {
		c := entryColumn{Name: column.Name}
		if c.Type, c.List = column.Kind(); column.Shape != nil {
			c.ABIType = column.Shape.Type
		}
		if r.Table != nil {
			e.Signature = r.Table.Event.Signature
			stored, known := r.Table.Column(c.Name)
			c.Argument = known && stored.Argument >= 0
			for _, index := range r.Table.Indexes {
				c.Indexed = c.Indexed || index[0].Name == c.Name
			}
		}
		e.Columns = append(e.Columns, c)
	}
	return e
}
