package target

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

// Class is the jobs that meet all of some conditions.
type Class []func(*models.Job) bool

// Has reports whether j is of the class.
func (c Class) Has(j *models.Job) bool {
	return !slices.ContainsFunc(c, func(holds func(*models.Job) bool) bool { return !holds(j) })
}

func parseClass(text string) (c Class, _ error) {
	for condition := range strings.SplitSeq(text, ",") {
		key, sign, value := split(condition)
		if sign = strings.Replace(sign, "==", "=", 1); value == "" {
			return nil, fmt.Errorf("%s is no condition: write one like gpus>=8 or user=ann|bob", textfile.Quote(condition))
		}
		holds, err := parseCondition(strings.ToLower(key), sign, value)
		if err != nil {
			return nil, err
		}
		c = append(c, holds)
	}
	return c, nil
}

func parseCondition(key, sign, value string) (func(*models.Job) bool, error) {
	if of := map[string]func(*models.Job) string{
		"user":      func(j *models.Job) string { return j.User },
		"account":   func(j *models.Job) string { return j.Account },
		"partition": func(j *models.Job) string { return j.Partition },
		"qos": func(j *models.Job) string {
			if j.Options == nil {
				return ""
			}
			return j.Options.QOS
		},
	}[key]; of != nil {
		if sign != "=" && sign != "!=" {
			return nil, fmt.Errorf("%s is a name: compare it with = or !=", key)
		}
		names := strings.Split(value, "|")
		for i := range names {
			names[i] = strings.TrimSpace(names[i])
		}
		return func(j *models.Job) bool { return slices.Contains(names, of(j)) == (sign == "=") }, nil
	}
	of := map[string]func(*models.Job) int64{
		"gpus":       func(j *models.Job) int64 { return int64(j.GPUs) },
		"cpus":       func(j *models.Job) int64 { return int64(j.CPUs) },
		"duration":   func(j *models.Job) int64 { return int64(j.Duration) },
		"time_limit": func(j *models.Job) int64 { return int64(j.Limit) },
	}[key]
	if of == nil {
		return nil, suggest.Unknown("property of a job", key, []string{"gpus", "cpus", "duration", "time_limit", "user", "account", "partition", "qos"})
	}
	n, err := quantity.Scaled(value, int64(models.GPU))
	if key == "duration" || key == "time_limit" {
		var d time.Duration
		d, err = quantity.Duration(value, time.Second)
		n = int64(d)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s %w", key, textfile.Quote(value), err)
	} else if !slices.Contains([]string{"<", "<=", "=", "!=", ">=", ">"}, sign) {
		return nil, fmt.Errorf("%q is no comparison: write <, <=, =, !=, >= or >", sign)
	}
	below, equal, above := sign[0] == '<' || sign == "!=", strings.Contains(sign, "=") && sign != "!=", sign[0] == '>' || sign == "!="
	return func(j *models.Job) bool { return below && of(j) < n || equal && of(j) == n || above && of(j) > n }, nil
}
