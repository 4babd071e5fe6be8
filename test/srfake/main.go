// Serves franz-go's fake schema registry on loopback, as a second opinion on our own double. It
// prints its URL, and ends when standard input does. An argument is the Authorization it demands.
package main

import (
	"fmt"
	"io"
	"os"

	"github.com/twmb/franz-go/pkg/sr/srfake"
)

func main() {
	var options []srfake.Option
	for _, authorization := range os.Args[1:] {
		options = append(options, srfake.WithAuth(authorization))
	}
	registry := srfake.New(options...)
	defer registry.Close()
	fmt.Println(registry.URL())
	_, _ = io.Copy(io.Discard, os.Stdin)
}
