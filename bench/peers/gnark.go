// C entry points to the vectors of gnark-crypto, for bench/harness/gnark.c. A call from C is slow,
// so each one repeats its work `passes` times.
package main

import "C"
import (
	"unsafe"

	"github.com/consensys/gnark-crypto/ecc/bls12-381/fr"
)

func vector(at unsafe.Pointer, count int) fr.Vector {
	return unsafe.Slice((*fr.Element)(at), count)
}

//export gnark_from_bytes
func gnark_from_bytes(r, in unsafe.Pointer, count int) {
	for i, encoding := range unsafe.Slice((*[fr.Bytes]byte)(in), count) {
		vector(r, count)[i], _ = fr.LittleEndian.Element(&encoding)
	}
}

//export gnark_to_bytes
func gnark_to_bytes(out, a unsafe.Pointer, count int) {
	for i, element := range vector(a, count) {
		fr.LittleEndian.PutElement(&unsafe.Slice((*[fr.Bytes]byte)(out), count)[i], element)
	}
}

//export gnark_mul_many
func gnark_mul_many(r, a, b unsafe.Pointer, count, passes int) {
	products := vector(r, count)
	for range passes {
		products.Mul(vector(a, count), vector(b, count))
	}
}

//export gnark_dot
func gnark_dot(r, a, b unsafe.Pointer, count, passes int) {
	first := vector(a, count)
	for range passes {
		*(*fr.Element)(r) = first.InnerProduct(vector(b, count))
	}
}

func main() {}
