package lua

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
)

var mathConstants = map[string]Value{"huge": Number(math.Inf(1)), "pi": Number(math.Pi)}

var mathFunctions = map[string]Function{
	"abs":   unary(math.Abs),
	"acos":  unary(math.Acos),
	"asin":  unary(math.Asin),
	"atan":  unary(math.Atan),
	"atan2": binary(math.Atan2),
	"ceil":  unary(math.Ceil),
	"cos":   unary(math.Cos),
	"cosh":  unary(math.Cosh),
	"deg":   unary(func(x float64) float64 { return x / (math.Pi / 180) }),
	"exp":   unary(math.Exp),
	"floor": unary(math.Floor),
	"fmod":  binary(math.Mod),
	"frexp": func(c Call) int {
		fraction, exponent := math.Frexp(c.number(1))
		return c.Return(Number(fraction), Number(exponent))
	},
	"ldexp": func(c Call) int { return c.Return(Number(math.Ldexp(c.number(1), c.integer(2)))) },
	"log":   unary(math.Log),
	"log10": unary(log10),
	"max":   extreme(func(a, b float64) bool { return a > b }),
	"min":   extreme(func(a, b float64) bool { return a < b }),
	"mod":   binary(math.Mod),
	"modf": func(c Call) int {
		whole, fraction := math.Modf(c.number(1))
		if math.IsInf(whole, 0) {
			fraction = math.Copysign(0, whole)
		}
		return c.Return(Number(whole), Number(fraction))
	},
	"pow":    binary(math.Pow),
	"rad":    unary(func(x float64) float64 { return x * (math.Pi / 180) }),
	"random": random,
	"randomseed": func(c Call) int {
		c.vm.random.seed(uint32(Truncate(c.number(1))))
		return 0
	},
	"sin":  unary(math.Sin),
	"sinh": unary(math.Sinh),
	"sqrt": unary(math.Sqrt),
	"tan":  unary(math.Tan),
	"tanh": unary(math.Tanh),
}

func unary(fn func(float64) float64) Function {
	return func(c Call) int { return c.Return(Number(fn(c.number(1)))) }
}

func binary(fn func(a, b float64) float64) Function {
	return func(c Call) int { return c.Return(Number(fn(c.number(1), c.number(2)))) }
}

// log10 is exact at the powers of ten, as C's is and Go's is not.
func log10(x float64) float64 {
	y := math.Log10(x)
	if n := math.Round(y); math.Abs(n) < 308 && math.Pow10(int(n)) == x {
		return n
	}
	return y
}

func extreme(beats func(a, b float64) bool) Function {
	return func(c Call) int {
		best := c.number(1)
		for i := 2; i <= c.Len(); i++ {
			if f := c.number(i); beats(f, best) {
				best = f
			}
		}
		return c.Return(Number(best))
	}
}

// A generator is POSIX's lrand48, so that a seed gives the numbers that it does
// on Redis. The zero value seeds itself.
type generator struct {
	state  uint64
	seeded bool
}

func (g *generator) seed(n uint32) { *g = generator{uint64(n)<<16 | 0x330E, true} }

func (g *generator) next() float64 {
	if !g.seeded {
		g.seed(rand.Uint32())
	}
	g.state = (g.state*0x5DEECE66D + 0xB) & (1<<48 - 1)
	return float64(g.state>>17%math.MaxInt32) / math.MaxInt32
}

func random(c Call) int {
	r, low := c.vm.random.next(), 1.0
	switch c.Len() {
	case 0:
		return c.Return(Number(r))
	case 1:
	case 2:
		low = math.Trunc(c.number(1))
	default:
		c.Errorf("wrong number of arguments")
	}
	high := math.Trunc(c.number(c.Len()))
	if low > high {
		c.badArgument(c.Len(), "interval is empty")
	}
	return c.Return(Number(math.Floor(r*(high-low+1)) + low))
}

// bitFunctions are those of LuaBitOp, on 32 bits.
var bitFunctions = map[string]Function{
	"arshift": shift(func(x uint32, n int) uint32 { return uint32(int32(x) >> n) }),
	"band":    fold(func(a, b uint32) uint32 { return a & b }),
	"bnot":    func(c Call) int { return c.returnBits(^c.bits(1)) },
	"bor":     fold(func(a, b uint32) uint32 { return a | b }),
	"bswap":   func(c Call) int { return c.returnBits(bits.ReverseBytes32(c.bits(1))) },
	"bxor":    fold(func(a, b uint32) uint32 { return a ^ b }),
	"lshift":  shift(func(x uint32, n int) uint32 { return x << n }),
	"rol":     shift(bits.RotateLeft32),
	"ror":     shift(func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) }),
	"rshift":  shift(func(x uint32, n int) uint32 { return x >> n }),
	"tobit":   func(c Call) int { return c.returnBits(c.bits(1)) },
	"tohex":   tohex,
}

// bits rounds an argument to an integer, by adding a number so large that no
// fraction is left, and returns the low bits.
func (c Call) bits(i int) uint32 { return uint32(math.Float64bits(c.number(i) + (1<<52 + 1<<51))) }

func (c Call) returnBits(x uint32) int { return c.Return(Number(int32(x))) }

func shift(op func(x uint32, n int) uint32) Function {
	return func(c Call) int { return c.returnBits(op(c.bits(1), int(c.bits(2)&31))) }
}

func fold(op func(a, b uint32) uint32) Function {
	return func(c Call) int {
		x := c.bits(1)
		for i := 2; i <= c.Len(); i++ {
			x = op(x, c.bits(i))
		}
		return c.returnBits(x)
	}
}

func tohex(c Call) int {
	format, digits := "%08x", c.integerOr(2, 8)
	if digits < 0 {
		format, digits = "%08X", -digits
	}
	return c.Return(String(fmt.Sprintf(format, c.bits(1))[8-min(digits, 8):]))
}
