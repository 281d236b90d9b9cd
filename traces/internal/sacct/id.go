package sacct

import (
	"errors"
	"math/big"
	"strconv"
	"strings"
)

// mostTasks is above Slurm's highest MaxArraySize.
const mostTasks = 1 << 22

var errNotID = errors.New("is not a job id such as 123, 123_4, 123_[5-9] or 123+0")

// jobID is a job's number and, after mark, the index of an array's task or of a heterogeneous job's part.
type jobID struct {
	number int64
	mark   uint8
	index  int
	// tasks lists the tasks of an array that had not left the queue, which share one row.
	tasks string
}

func (id jobID) String() string {
	if id.mark == 0 {
		return strconv.FormatInt(id.number, 10)
	}
	return strconv.FormatInt(id.number, 10) + string(rune(id.mark)) + strconv.Itoa(id.index)
}

// whole reads digits and nothing else.
func whole(s string) (int64, bool) {
	if s == "" || s[0]-'0' > 9 {
		return 0, false
	}
	n, err := strconv.ParseUint(s, 10, 62)
	return int64(n), err == nil
}

func parseID(s string) (id jobID, err error) {
	index := "0"
	if at := strings.IndexAny(s, "_+"); at >= 0 {
		s, id.mark, index = s[:at], s[at], s[at+1:]
	}
	if id.mark == '_' && strings.HasPrefix(index, "[") && len(index) > 2 {
		id.tasks, index = index[1:], "0"
	}
	number, isNumber := whole(s)
	n, isIndex := whole(index)
	if !isNumber || !isIndex || n >= mostTasks {
		return id, errNotID
	}
	id.number, id.index = number, int(n)
	return id, nil
}

// throttleOf returns the 2 of "3-5%2", or 0.
func throttleOf(tasks string) int {
	_, text, _ := strings.Cut(strings.TrimSuffix(tasks, "]"), "%")
	n, _ := whole(text)
	return int(min(n, mostTasks))
}

// expandTasks returns the indexes in "1,3-9:2%4]" or in a mask such as "0x38]".
// Of a list that sacct has cut short, it returns those that are certain.
func expandTasks(list string) (tasks []int, cut bool, err error) {
	errTasks := errors.New("does not list tasks from 0 to 4,000,000, such as 123_[5-9]")
	list, closed := strings.CutSuffix(list, "]")
	list, _, throttled := strings.Cut(list, "%")
	if before, _, dotted := strings.Cut(list, ".."); dotted || !closed && !throttled {
		list, cut = before[:max(strings.LastIndexByte(before, ','), 0)], true
	}
	if hex, ok := strings.CutPrefix(list, "0x"); ok {
		mask, ok := new(big.Int).SetString(hex, 16)
		if !ok || mask.Sign() <= 0 || mask.BitLen() > mostTasks {
			return nil, false, errTasks
		}
		for i := range mask.BitLen() {
			if mask.Bit(i) != 0 {
				tasks = append(tasks, i)
			}
		}
		return tasks, false, nil
	}
	for item := range strings.SplitSeq(list, ",") {
		item, by, stepped := strings.Cut(item, ":")
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		low, okLow := whole(from)
		high, okHigh := whole(to)
		step, _ := whole(by)
		if !okLow || !okHigh || high < low || high >= mostTasks || stepped && step == 0 || len(tasks) >= mostTasks {
			return nil, false, errTasks
		}
		for n := low; n <= high; n += max(step, 1) {
			tasks = append(tasks, int(n))
		}
	}
	return tasks, cut, nil
}
