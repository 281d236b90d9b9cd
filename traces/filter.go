package traces

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// filter holds for a job that meets all its conditions.
type filter []*condition

type condition struct {
	field string
	// test also says whether the job has the field at all.
	test func(*models.Job) (holds, given bool)
	seen bool
}

// amountField is a number of a job, with the way to read one for it.
type amountField struct {
	of    func(*models.Job) int64
	parse func(string) (int64, error)
}

func amountFields() map[string]amountField {
	thousandths := func(s string) (int64, error) { return quantity.Scaled(s, 1000) }
	length := func(s string) (int64, error) { d, err := quantity.Duration(s, time.Second); return int64(d), err }
	return map[string]amountField{
		"gpus":       {func(j *models.Job) int64 { return int64(j.GPUs) }, thousandths},
		"cpus":       {func(j *models.Job) int64 { return int64(j.CPUs) }, thousandths},
		"nodes":      {func(j *models.Job) int64 { return int64(j.Nodes) * 1000 }, thousandths},
		"memory":     {func(j *models.Job) int64 { return int64(j.Memory) }, func(s string) (int64, error) { return quantity.Bytes(s, 0) }},
		"duration":   {func(j *models.Job) int64 { return int64(j.Duration) }, length},
		"time_limit": {func(j *models.Job) int64 { return int64(j.Limit) }, length},
	}
}

func textFields() map[string]func(*models.Job) string {
	options, training := &models.Options{}, &models.Training{}
	return map[string]func(*models.Job) string{
		"job_id":    func(j *models.Job) string { return j.ID },
		"user":      func(j *models.Job) string { return j.User },
		"account":   func(j *models.Job) string { return j.Account },
		"partition": func(j *models.Job) string { return j.Partition },
		"gpu_type":  func(j *models.Job) string { return j.GPUType },
		"qos":       func(j *models.Job) string { return cmp.Or(j.Options, options).QOS },
		"name":      func(j *models.Job) string { return cmp.Or(j.Options, options).Name },
		"model":     func(j *models.Job) string { return cmp.Or(j.Training, training).Model },
		"label":     func(j *models.Job) string { return cmp.Or(j.Training, training).Label },
	}
}

func parseFilter(text string) (f filter, err error) {
	if text == "" {
		return nil, nil
	}
	shape := regexp.MustCompile(`^\s*([\w -]+?)\s*(<=|>=|!=|==|=|<|>)\s*(.*?)\s*$`)
	for item := range strings.SplitSeq(text, ",") {
		m := shape.FindStringSubmatch(item)
		if m == nil {
			return nil, fmt.Errorf("the filter's %s is not a condition: write them like 'gpus>=8,user=ann|bob', in quotes", textfile.Quote(item))
		}
		c := &condition{field: strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(m[1]))}
		if err := c.parse(strings.Replace(m[2], "==", "=", 1), strings.Split(m[3], "|")); err != nil {
			return nil, fmt.Errorf("in the filter's %s, %w", textfile.Quote(item), err)
		}
		f = append(f, c)
	}
	return f, nil
}

func (c *condition) parse(operator string, values []string) error {
	for i := range values {
		values[i] = strings.TrimSpace(values[i])
	}
	amount, isAmount := amountFields()[c.field]
	text, isText := textFields()[c.field]
	switch ordered := operator[0] == '<' || operator[0] == '>'; {
	case !isAmount && !isText && c.field != "state":
		return suggest.Unknown("field", c.field, slices.Concat(slices.Sorted(maps.Keys(amountFields())), slices.Sorted(maps.Keys(textFields())), []string{"state"}))
	case ordered && !isAmount:
		return fmt.Errorf("%s has no order: write = or !=", c.field)
	case ordered && len(values) > 1:
		return errors.New("only = and != take several values")
	case isAmount:
		return c.compare(amount, operator, values)
	case !isText:
		return c.matchState(operator, values)
	}
	pattern := strings.NewReplacer(`\*`, ".*", `\|`, "|").Replace(regexp.QuoteMeta(strings.Join(values, "|")))
	// A job may name several partitions or GPU types.
	between := map[string]string{"partition": "(.*,)?(%s)(,.*)?", "gpu_type": `(?i)(.*\|)?(%s)(\|.*)?`}[c.field]
	matcher, err := regexp.Compile("(?s)^" + fmt.Sprintf(cmp.Or(between, "(%s)"), pattern) + "$")
	if err != nil {
		return errors.New("the value is not plain text")
	}
	c.test = func(j *models.Job) (bool, bool) {
		return matcher.MatchString(text(j)) == (operator == "="), text(j) != ""
	}
	return nil
}

func (c *condition) compare(field amountField, operator string, values []string) error {
	var numbers []int64
	for _, value := range values {
		n, err := field.parse(value)
		if numbers = append(numbers, n); err != nil {
			return fmt.Errorf("%s %w", textfile.Quote(value), err)
		}
	}
	c.test = func(j *models.Job) (bool, bool) {
		n := field.of(j)
		if operator == "=" || operator == "!=" {
			return slices.Contains(numbers, n) == (operator == "="), n != 0
		}
		return strings.IndexByte(operator, "<=>"[cmp.Compare(n, numbers[0])+1]) >= 0, n != 0
	}
	return nil
}

func (c *condition) matchState(operator string, values []string) error {
	var endings []models.Ending
	for _, value := range values {
		ending, ok := format.ParseEnding(value)
		if endings = append(endings, ending); !ok {
			return suggest.Unknown("state", value, []string{"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "PREEMPTED", "RUNNING"})
		}
	}
	c.test = func(j *models.Job) (bool, bool) {
		return slices.Contains(endings, cmp.Or(j.Fate, &models.Fate{}).Ending) == (operator == "="), j.Fate != nil
	}
	return nil
}

func (f filter) tests(field string) bool {
	return slices.ContainsFunc(f, func(c *condition) bool { return c.field == field })
}

func (f filter) holds(j *models.Job) bool {
	all := true
	for _, c := range f {
		holds, given := c.test(j)
		all, c.seen = all && holds, c.seen || given
	}
	return all
}

// unseen warns of the conditions that had nothing to go by, and so kept all jobs or none.
func (f filter) unseen() (notes []string) {
	for _, c := range f {
		if !c.seen && c.field == "state" {
			notes = append(notes, "The filter tests the state, and the trace gives none but COMPLETED.")
		} else if !c.seen {
			notes = append(notes, fmt.Sprintf("The filter tests %s, which no job of the trace has.", c.field))
		}
	}
	return notes
}
