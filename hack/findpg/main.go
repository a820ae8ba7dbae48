// Command findpg prints the folder of the PostgreSQL programs that a local server would use, or fails and says how
// to install them.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/chainindexer/chainindexer/internal/localpg"
)

func main() {
	log.SetFlags(0)
	dir, err := localpg.Find(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(dir)
}
