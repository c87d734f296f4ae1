package persist

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/fastrq/fastrq-embedded/engine"
)

// others is a model of strings, hashes and sets, which the simulation keeps in a
// database of their own. A string has one field, with no name.
type others map[otherField]string

type otherField struct{ key, name string }

const otherDatabase = 1

var errRollBack = errors.New("roll back")

// change does a random transaction to db, and returns the model after it.
func (o others) change(random *rand.Rand, db *engine.DB) (others, error) {
	next, outcome := maps.Clone(o), error(nil)
	var steps []func(*engine.Tx) error
	for range 1 + random.IntN(6) {
		steps = append(steps, next.step(random))
	}
	if random.IntN(5) == 0 {
		next, outcome = o, errRollBack
	}
	err := db.Update(background, func(tx *engine.Tx) error {
		err := tx.Select(otherDatabase)
		for _, step := range steps {
			err = cmp.Or(err, step(tx))
		}
		return cmp.Or(err, outcome)
	})
	if errors.Is(err, errRollBack) {
		err = nil
	}
	return next, err
}

func second[T any](_ T, err error) error { return err }

// step changes o, and returns the same change for an engine.
func (o others) step(random *rand.Rand) func(*engine.Tx) error {
	kind := []string{"string", "hash", "set"}[random.IntN(3)]
	key, name := kind+strconv.Itoa(random.IntN(2)), numbered(random.IntN(8), 700)
	value := numbered(random.IntN(1000), []int{8, 8, 3000, 70_000}[random.IntN(4)])
	switch op := random.IntN(10); {
	case op == 0:
		o.remove(key)
		return func(tx *engine.Tx) error { return second(tx.Del(key)) }
	case op < 3 && key != kind+"1" && o.copy(key, kind+"1"):
		if op == 1 {
			return func(tx *engine.Tx) error { return second(tx.Copy(key, kind+"1", true)) }
		}
		o.remove(key)
		return func(tx *engine.Tx) error { return tx.Rename(key, kind+"1") }
	case kind == "string" && op < 6:
		o[otherField{key: key}] += value
		return func(tx *engine.Tx) error { return second(tx.Append(key, value)) }
	case kind == "string":
		o[otherField{key: key}] = value
		return func(tx *engine.Tx) error { return tx.Set(key, value) }
	case op < 5:
		delete(o, otherField{key, name})
		if kind == "set" {
			return func(tx *engine.Tx) error { return second(tx.SRem(key, name)) }
		}
		return func(tx *engine.Tx) error { return second(tx.HDel(key, name)) }
	case kind == "set":
		o[otherField{key, name}] = ""
		return func(tx *engine.Tx) error { return second(tx.SAdd(key, name)) }
	}
	o[otherField{key, name}] = value
	return func(tx *engine.Tx) error { return second(tx.HSet(key, engine.Field{Name: name, Value: value})) }
}

func (o others) remove(key string) {
	maps.DeleteFunc(o, func(f otherField, _ string) bool { return f.key == key })
}

// copy does nothing, and returns false, if from does not exist.
func (o others) copy(from, to string) bool {
	copied := others{}
	for f, value := range o {
		if f.key == from {
			copied[otherField{to, f.name}] = value
		}
	}
	if len(copied) > 0 {
		o.remove(to)
		maps.Copy(o, copied)
	}
	return len(copied) > 0
}

func (o others) diff(got others) error {
	if !maps.Equal(o, got) {
		return fmt.Errorf("strings, hashes and sets are %.12q, want %.12q", got, o)
	}
	return nil
}

func readOthers(db *engine.DB) (others, error) {
	got := others{}
	return got, db.Update(background, func(tx *engine.Tx) error {
		if err := tx.Select(otherDatabase); err != nil {
			return err
		}
		keys, _, err := tx.Scan(0, math.MaxInt)
		for _, key := range keys {
			var failed error
			switch key.Kind {
			case engine.String:
				got[otherField{key: key.Name}], _, failed = tx.Get(key.Name)
			case engine.Hash:
				var fields []engine.Field
				fields, failed = tx.HGetAll(key.Name)
				for _, f := range fields {
					got[otherField{key.Name, f.Name}] = f.Value
				}
			default:
				var members []string
				members, failed = tx.SMembers(key.Name)
				for _, member := range members {
					got[otherField{key.Name, member}] = ""
				}
			}
			err = cmp.Or(err, failed)
		}
		return err
	})
}
