// Goroutines have stacks of a few kilobytes, and Go's runtime checks every signal handler's flags.
package main

// static int twice(int n) { return 2 * n; }
import "C"

import "fmt"

func main() {
	sums := make(chan int)
	for i := 0; i < 4; i++ {
		go func() {
			sum := 0
			for j := 0; j < 1000000; j++ {
				sum += int(C.twice(C.int(j % 3)))
			}
			sums <- sum
		}()
	}
	fmt.Println(<-sums + <-sums + <-sums + <-sums)
}
