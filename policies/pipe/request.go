package pipe

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

// request is any message from the program. A key that is null counts as absent.
type request struct {
	Do         string       `json:"do"`
	Protocol   *int         `json:"protocol"`
	Name       *string      `json:"name"`
	Oracle     *bool        `json:"oracle"`
	OnlyIfFits *bool        `json:"only_if_fits"`
	Timeout    *float64     `json:"timeout_s"`
	Turn       *int         `json:"turn"`
	Job        *int         `json:"job"`
	Other      *int         `json:"other"`
	GPUs       *int         `json:"gpus"`
	Nodes      []int        `json:"nodes"`
	Shares     []share      `json:"shares"`
	Views      []view       `json:"views"`
	At         *models.Time `json:"at_ns"`
	Reason     *string      `json:"reason"`
	Text       *string      `json:"text"`
}

// view is what would be free at a later time, or with some jobs stopped or some shares taken.
type view struct {
	At      *models.Time `json:"at_ns"`
	Without []int        `json:"without"`
	Taken   []share      `json:"taken"`
}

// form is the keys that a request must have, and the others that it may.
type form struct{ must, may []string }

var forms = func() map[string]form {
	f := func(must, may string) form { return form{strings.Fields(must), strings.Fields(may)} }
	return map[string]form{
		"hello": f("protocol", "name oracle only_if_fits timeout_s"), "done": f("turn", ""), "report": f("text", ""), "bye": f("", ""),
		"try_start": f("job", "gpus"), "start": f("job", "gpus nodes shares"), "resize": f("job", "gpus nodes shares"),
		"preempt": f("job", ""), "requeue": f("job", ""), "kill": f("job", ""), "reject": f("job text", ""),
		"wait": f("job reason", ""), "reserve": f("job at_ns", "shares"), "wake": f("at_ns", ""),
		"look": f("job", ""), "place": f("job", "gpus views"), "room": f("job", "gpus views"), "free": f("", "views"),
		"beside": f("job other at_ns", "gpus"), "earliest": f("job", "gpus"), "speed": f("job shares", ""),
	}
}()

// keys are those of request's fields, in order.
var keys = func() (names []string) {
	for field := range reflect.TypeFor[request]().Fields() {
		names = append(names, field.Tag.Get("json"))
	}
	return names
}()

// parser keeps one decoder for all lines, as making one costs more than a line does. It is of no use after an error.
type parser struct {
	line    bytes.Reader
	decoder *json.Decoder
}

// decode is strict, since a key that was ignored would change a schedule without a word.
func (p *parser) decode(line []byte, m *request) error {
	if m.decodeCommonest(line) {
		return nil
	}
	if p.decoder == nil {
		p.decoder = json.NewDecoder(&p.line)
		p.decoder.DisallowUnknownFields()
	}
	line = bytes.TrimRight(line, " \t\r")
	p.line.Reset(line)
	end := p.decoder.InputOffset() + int64(len(line))
	if err := p.decoder.Decode(m); err != nil || p.decoder.InputOffset() < end {
		return explain(line, err)
	}
	f, known := forms[m.Do]
	if !known {
		return fmt.Errorf(`sent a wrong "do": %w`, suggest.Unknown("request", clip(m.Do, 40), slices.Sorted(maps.Keys(forms))))
	}
	fields := reflect.ValueOf(m).Elem()
	for i := 1; i < len(keys); i++ {
		switch given, needed := !fields.Field(i).IsNil(), slices.Contains(f.must, keys[i]); {
		case needed && !given:
			return fmt.Errorf("sent %s without %q", m.Do, keys[i])
		case given && !needed && !slices.Contains(f.may, keys[i]):
			return fmt.Errorf("sent %s with %q, which it does not take: its keys are %s", m.Do, keys[i], strings.Join(slices.Concat(f.must, f.may), ", "))
		}
	}
	return nil
}

// decodeCommonest spares the two requests that make up most of a run the cost of reflection.
func (m *request) decodeCommonest(line []byte) bool {
	numberAfter := func(prefix string) *int {
		digits, found := bytes.CutPrefix(line, []byte(prefix))
		if digits, closed := bytes.CutSuffix(digits, []byte("}")); found && closed && len(digits) > 0 && digits[0] > '0' {
			if n, err := strconv.Atoi(string(digits)); err == nil {
				return new(n)
			}
		}
		return nil
	}
	if m.Turn = numberAfter(`{"do":"done","turn":`); m.Turn != nil {
		m.Do = "done"
	} else if m.Job = numberAfter(`{"do":"start","job":`); m.Job != nil {
		m.Do = "start"
	}
	return m.Do != ""
}

func explain(line []byte, err error) error {
	const advice = "standard output is for one JSON object on each line, so print all else to standard error"
	if len(line) == 0 {
		return errors.New("printed an empty line: " + advice)
	}
	if !json.Valid(line) || bytes.TrimSpace(line)[0] != '{' {
		return errors.New("printed something that is not a message: " + advice)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := map[reflect.Kind]string{
			reflect.String: "a string", reflect.Bool: "true or false", reflect.Float64: "a number", reflect.Slice: "a list", reflect.Struct: "an object",
			reflect.Int: "a 64-bit integer", reflect.Int64: "a 64-bit integer",
		}[wrong.Type.Kind()]
		return fmt.Errorf("sent a wrong value for %q (%s): it must be %s", wrong.Field, clip(wrong.Value, 40), wanted)
	}
	// encoding/json has no type for this error.
	if key, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		key = clip(strings.Trim(key, `"`), 40)
		return fmt.Errorf("sent the unknown key %q%s", key, suggest.Hint(key, append([]string{"without", "taken", "node", "milli_gpus", "milli_cpus", "memory_bytes"}, keys...)))
	}
	return err
}
