package lua_test

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/lua"
)

// What scripts mean is tested beside Redis, in the package script. Here are the limits.

const memoryLimit = 8 << 20

func run(vm *lua.VM, source string, argv ...string) (result string, err error) {
	p, err := vm.Compile(source)
	if err != nil {
		return "", err
	}
	err = vm.Run(p, nil, argv, func(c lua.Call) int {
		result = lua.ToString(c.Arg(1))
		return 0
	})
	return result, err
}

// stillWorks uses closures, protected calls and ARGV, which a run could have left broken.
func stillWorks(t *testing.T, vm *lua.VM) {
	t.Helper()
	const source = `local n = 1; local function f() n = n + #ARGV; error('x') end; pcall(pcall, f); return n .. ARGV[1] .. #KEYS`
	if got, err := run(vm, source, "a"); got != "2a0" {
		t.Errorf("the next script gave %q, %v", got, err)
	}
}

func wantStopped(t *testing.T, vm *lua.VM, source, why string) {
	t.Helper()
	if got, err := run(vm, source); !errors.Is(err, lua.ErrStopped) || !strings.Contains(err.Error(), why) {
		t.Errorf("%s\ngave %.80q, %.200v", source, got, err)
	}
}

func TestTimeLimit(t *testing.T) {
	for _, source := range []string{
		`while true do end`,
		`repeat until false`,
		`for i = 1, 2, 0 do end; for i = 1, math.huge do end`,
		`local function f() return f() end; f()`,
		`while true do pcall(function() while true do end end) end`,
		`while true do xpcall(error, function() while true do end end) end`,
		`return ('a'):rep(100):match(('a*'):rep(30) .. 'b')`,
		`return ('a'):rep(1e6):find('.-b')`,
		`return ('('):rep(1e6):gsub('%b()', '')`,
		`return ('a'):rep(1e6):find('[' .. ('b'):rep(1e6) .. 'a]*c')`,
		`local a, b = ('a'):rep(1e6), ('a'):rep(1e6); while a <= b do end`,
		`table.insert({}, -1e9, 1)`,
		`table.sort({1, 2, 3}, function() while true do end end)`,
	} {
		vm := lua.New(30*time.Millisecond, memoryLimit)
		wantStopped(t, vm, source, "ran for more than 30ms")
	}
}

func TestTimeLimitIsPerRun(t *testing.T) {
	const limit = 300 * time.Millisecond
	vm := lua.New(limit, memoryLimit)
	wantStopped(t, vm, `pcall(function() local n; local function f() return n end; while true do end end)`, "ran for")
	for start := time.Now(); time.Since(start) < 2*limit && !t.Failed(); {
		stillWorks(t, vm)
	}
	time.Sleep(limit / 10) // for the watchdog to go idle
	wantStopped(t, vm, `while true do end`, "ran for")
}

func metric(name string) int {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

func liveHeap() int {
	runtime.GC()
	return metric("/gc/heap/live:bytes")
}

func TestMemoryLimit(t *testing.T) {
	for _, source := range []string{
		`local s = 'x'; while true do s = s .. s end`,
		`while true do pcall(string.rep, 'x', 1e9) end`,
		`return ('xy'):rep(1e18)`,
		`local s, t = ('x'):rep(1e6), {}; for i = 1, 1e4 do t[i] = s end; return table.concat(t)`,
		`local s = ('x'):rep(1e5); return s:gsub('.', s)`,
		`local s = ('x'):rep(1e6); while true do s = string.format('%s%q', s, s) end`,
		`local t = {}; for i = 1, 60 do t = {t, t} end; return cjson.encode(t)`,
		`return cjson.decode('[' .. ('{},'):rep(1e6) .. '1]')`,
		`local s = ('x'):rep(1e6); local function f() return (s .. 'y'):gsub('y', f) end; f()`,
	} {
		vm := lua.New(time.Minute, memoryLimit)
		wantStopped(t, vm, source, "more than 8 MiB")
		stillWorks(t, vm)
	}
}

// However a script piles up values, the heap is near the limit when it is stopped.
func TestMemoryLimitIsAboutRight(t *testing.T) {
	for _, step := range []string{
		`t[i] = i + 0.5`,
		`t[-i] = true`,
		`t[i * 1000] = true`,
		`t[i * 1000] = true; t[i * 1000] = nil`,
		`t[i .. big] = true; t[i .. big] = nil`,
		`t[i] = tostring(i)`,
		`t[i] = big:upper()`,
		`t[i] = (big .. big):sub(1, 1000)`,
		`t[i] = (big .. i):gmatch('x')`,
		`t[i] = {}; t[i].a = 1`,
		`t[i] = {}; t[i][1] = 1`,
		`t[i] = {big:byte(1, 2000)}`,
		`t[i] = {big:byte(1, 2000)}; for j = 2000, 1, -1 do t[i][j] = nil end`,
		`t[i] = (function(...) return arg end)(big:byte(1, 2000))`,
		`t[i] = select(2, pcall(function() return (nil).` + strings.Repeat("x", 1e4) + ` end))`,
		`t[i] = cjson.decode('{"a":[1]}')`,
		`table.insert(t, true)`,
		`t = {t}`,
		`t = {next = t}`,
		`t = setmetatable({}, t)`,
		`local before = t; t = function() return before end`,
	} {
		vm := lua.New(time.Minute, memoryLimit)
		base, peak := liveHeap(), 0
		vm.Register("test", map[string]lua.Function{"measure": func(lua.Call) int {
			peak = max(peak, liveHeap()-base)
			return 0
		}}, nil)
		wantStopped(t, vm, `local t, big, due = {}, ('x'):rep(1e4), 100
			for i = 1, 1e6 do `+step+`; if i >= due then due = due * 1.5; test.measure() end end`, "MiB")
		if peak > 3*memoryLimit {
			t.Errorf("%.80s: the heap grew by %d MiB", step, peak>>20)
		}
	}
}

// What an array leaves behind as it grows is resident until Go frees it.
func TestGrowingArrayLeavesLittleGarbage(t *testing.T) {
	for _, step := range []string{`t[#t + 1] = true`, `t.x = true; table.insert(t, true)`} {
		const limit = 4 * memoryLimit
		vm, before := lua.New(time.Minute, limit), metric("/gc/heap/allocs:bytes")
		wantStopped(t, vm, `local t = {}; while true do `+step+` end`, "MiB")
		if n := metric("/gc/heap/allocs:bytes") - before; n > 2*limit {
			t.Errorf("%s: allocated %d MiB", step, n>>20)
		}
	}
}

func TestLargeValuesDoNotOutliveTheirRun(t *testing.T) {
	vm := lua.New(time.Minute, memoryLimit)
	base := liveHeap()
	if got, err := run(vm, `local s = ('x'):rep(6e6); local function f() return #s end; return f() + 1`); got != "6000001" {
		t.Fatalf("got %q, %v", got, err)
	}
	if n := liveHeap() - base; n > memoryLimit/2 {
		t.Errorf("%d MiB are still held", n>>20)
	}
	stillWorks(t, vm)
}

func TestGarbageIsFree(t *testing.T) {
	for _, source := range []string{
		`local s = ''; for i = 1, 5000 do s = s .. '0123456789' end; return #s == 50000`,
		`for i = 1, 50000 do local t = {a = {i}} end; return true`,
		`local s, t = ('x'):rep(1e6), {}; for i = 1, 100 do t[i] = s; pcall(s.upper, s) end; return true`,
		`local t = {}; t[6e7] = 1; return #t == 0`,
		`local t = {}; for i = 1, 1e5 do t[i] = i end; while #t > 0 do t[#t] = nil end; return true`,
	} {
		if got, err := run(lua.New(time.Minute, memoryLimit), source); got != "true" {
			t.Errorf("%s\ngave %q, %v", source, got, err)
		}
	}
}

func TestDeepRecursionIsAnError(t *testing.T) {
	vm := lua.New(time.Minute, 256<<20)
	for source, want := range map[string]string{
		`local function f() f() end; f()`: "stack overflow",
		`local t = setmetatable({}, {__index = function(t, k) return t[k] .. 1 end}); return t.x`: "stack overflow",
		`local function f() return (('x'):gsub('x', f)) end; f()`:                                 "stack overflow",
		`local function f() error(select(2, pcall(f)), 0) end; f()`:                               "nested protected calls",
		`local function f(...) f(1, ...) end; f()`:                                                "overflow",
		`return ('a'):rep(1e5):match(('a?'):rep(1e5))`:                                            "pattern too complex",
	} {
		_, err := run(vm, source)
		if raised, ok := errors.AsType[*lua.Error](err); !ok || !strings.Contains(raised.Error(), want) {
			t.Errorf("%s\ngave %v", source, err)
		}
		stillWorks(t, vm)
	}
}

// Callbacks recurse on Go's stack, and overflowing that ends the process.
func TestProtectedCallsDoNotMultiplyTheStack(t *testing.T) {
	got, err := run(lua.New(time.Minute, 256<<20), `local depth = 0
		local function f()
			depth = depth + 1
			if depth % 2000 == 0 then pcall(f) else string.gsub('x', 'x', f) end
		end
		f(); return depth < 5000`)
	if got != "true" {
		t.Errorf("got %q, %v", got, err)
	}
}

// A panic can get past gopher-lua's protected call, which Goexit stands in for here.
func TestAbandonedRunLeavesNoTrace(t *testing.T) {
	vm := lua.New(time.Minute, memoryLimit)
	vm.Register("test", map[string]lua.Function{"exit": func(lua.Call) int {
		runtime.Goexit()
		return 0
	}}, nil)
	var running sync.WaitGroup
	running.Go(func() {
		_, err := run(vm, `pcall(test.exit)`)
		t.Errorf("the run returned %v", err)
	})
	running.Wait()
	stillWorks(t, vm)
}

func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestCompileErrors(t *testing.T) {
	vm := lua.New(time.Minute, memoryLimit)
	for source, want := range map[string]string{
		"\nreturn +":                         "user_script:2: syntax error near '+'",
		"if x then\n":                        "user_script:2: syntax error near '<eof>'",
		"return 'a":                          "unterminated string",
		"break":                              "no loop to break",
		"goto x; ::x::":                      "no goto",
		"function f() return ... end":        "cannot use '...'",
		"\x1bLua":                            "user_script:1:",
		strings.Repeat(" ", 1<<20+1):         "too large",
		numbered("f(%d)", 20000):             "different names",
		numbered("local a%d;", 300):          "too many local variables",
		numbered("function f%d()end ", 3000): "more than 2000 functions",
		numbered("local a%d;", 61) + "return function() " + numbered("a%d();", 61) + " end": "more than 60 upvalues",
		"local t; for i = 1, 2 do " + strings.Repeat("t.a = i;", 3e4) + " end":              "function is too long",
		"return " + strings.Repeat("{", 1e5) + strings.Repeat("}", 1e5):                     "too many syntax levels",
		"return " + strings.Repeat("not ", 1e5) + "1":                                       "too many syntax levels",
		"return 1" + strings.Repeat("+1", 1e5):                                              "too many syntax levels",
		"return 1" + strings.Repeat(" ..1", 1e4):                                            "register overflow",
		strings.Repeat("do ", 1e5) + strings.Repeat("end ", 1e5):                            "too many syntax levels",
	} {
		if _, err := vm.Compile(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v, want %q", source, err, want)
		}
	}
}

func TestLargeScript(t *testing.T) {
	source := "local n, t = 0, {" + strings.Repeat("1, ", 8000) + "}; for _, v in ipairs(t) do " +
		numbered("n = n + v; t.f%d = 1; ", 500) + " break end; return n + #t + t.f499"
	if got, err := run(lua.New(time.Minute, memoryLimit), source); got != "8501" {
		t.Errorf("got %q, %v", got, err)
	}
}

// mustNotBreak fails on a fault of the VM, as opposed to one of the script.
func mustNotBreak(t *testing.T, vm *lua.VM, source string, argv ...string) string {
	result, err := run(vm, source, argv...)
	if errors.Is(err, lua.ErrStopped) && strings.Contains(err.Error(), "internal error") {
		t.Fatal(err)
	}
	return result
}

func FuzzRun(f *testing.F) {
	f.Add(`local a, b = 1, {2, [50] = 3, x = ...}; a, b[a] = b, a .. 'x'; return #a % 2`)
	f.Add(`for i, v in ipairs({...}) do local function f() return i end if f() then break end end`)
	f.Add(`local t = setmetatable({}, {}) function t:f(...) return arg end repeat local x = pcall(t.f, t) until x or not t`)
	f.Add(`for i = '1', 2 do while i < 3 and true do i = -i ^ 2 + table.remove({9}) end end`)
	vm := lua.New(50*time.Millisecond, memoryLimit)
	f.Fuzz(func(t *testing.T, source string) { mustNotBreak(t, vm, source) })
}

func FuzzStrings(f *testing.F) {
	f.Add("key=(a(b))", "^(%w+)=%b()()%f[%z][^a-z%]]?", "%1%0 %5.2s %q %#x")
	vm := lua.New(50*time.Millisecond, memoryLimit)
	f.Fuzz(func(t *testing.T, s, pattern, template string) {
		mustNotBreak(t, vm, `local s, p, template = unpack(ARGV)
			pcall(s.find, s, p, 2); pcall(s.gsub, s, p, template); pcall(s.gmatch(s, p))
			pcall(s.format, template, 1.5, s, -7); tonumber(s); tonumber(s, 16)`, s, pattern, template)
	})
}

// What decodes and encodes again stays the same from then on.
func FuzzJSON(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, true, null, "\u00e9\ud83d\ude00\n"], "b": {}}`)
	vm := lua.New(time.Minute, memoryLimit)
	f.Fuzz(func(t *testing.T, text string) {
		if mustNotBreak(t, vm, `local once = cjson.encode(cjson.decode(ARGV[1]))
			local ok, twice = pcall(function() return cjson.encode(cjson.decode(once)) end)
			return once == twice`, text) == "false" {
			t.Error("it changed")
		}
	})
}
