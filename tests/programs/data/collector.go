// Keeps the garbage collector busy with scattered objects, which it prefetches as it marks them.
package main

import "runtime"

type node struct {
	next  *node
	value [7]int
}

func main() {
	const count, scatter = 1 << 16, 7919
	nodes := make([]*node, count)
	for i := range nodes {
		nodes[i*scatter%count] = &node{}
	}
	for i := 0; i < 12; i++ {
		runtime.GC()
	}
	println(nodes[1].value[0])
}
