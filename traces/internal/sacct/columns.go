package sacct

import (
	"slices"
	"strings"
	"sync"
)

// field is a column that is read.
type field uint8

const (
	unread field = iota
	fieldID
	fieldRawID
	fieldCluster
	fieldName
	fieldUser
	fieldAccount
	fieldPartition
	fieldQOS
	fieldSubmit
	fieldEligible
	fieldStart
	fieldEnd
	fieldElapsed
	fieldElapsedRaw
	fieldLimit
	fieldLimitRaw
	fieldState
	fieldReason
	fieldPriority
	fieldNodeList
	fieldReqTRES
	fieldAllocTRES
	fieldReqGRES
	fieldAllocGRES
	fieldReqCPUs
	fieldCPUs
	fieldReqNodes
	fieldNodes
	fieldAllocNodes
	fieldReqMem
	fieldConstraints
	fieldReservation
	fieldSubmitLine
	fieldCount
)

// column is a column of sacct's.
type column struct {
	name  string
	field field
	kind  kind
}

// knownColumns has sacct's columns by their names in lower case, but for those of a step's usage.
var knownColumns = sync.OnceValue(func() map[string]column {
	known := map[string]column{}
	for _, c := range []column{
		{"JobID", fieldID, kindID}, {"JobIDRaw", fieldRawID, kindID}, {"Cluster", fieldCluster, kindWord},
		{"JobName", fieldName, kindText}, {"User", fieldUser, kindWord}, {"Account", fieldAccount, kindWord},
		{"Partition", fieldPartition, kindWords}, {"QOS", fieldQOS, kindWord},
		{"Submit", fieldSubmit, kindMoment}, {"Eligible", fieldEligible, kindMoment}, {"Start", fieldStart, kindMoment}, {"End", fieldEnd, kindMoment},
		{"Elapsed", fieldElapsed, kindSpan}, {"ElapsedRaw", fieldElapsedRaw, kindNumber},
		{"Timelimit", fieldLimit, kindSpan}, {"TimelimitRaw", fieldLimitRaw, kindNumber},
		{"State", fieldState, kindState}, {"Reason", fieldReason, kindText}, {"Priority", fieldPriority, kindNumber},
		{"NodeList", fieldNodeList, kindHosts}, {"ReqTRES", fieldReqTRES, kindTRES}, {"AllocTRES", fieldAllocTRES, kindTRES},
		{"ReqGRES", fieldReqGRES, kindWords}, {"AllocGRES", fieldAllocGRES, kindWords},
		{"ReqCPUS", fieldReqCPUs, kindNumber}, {"NCPUS", fieldCPUs, kindNumber}, {"AllocCPUS", fieldCPUs, kindNumber},
		{"ReqNodes", fieldReqNodes, kindNumber}, {"NNodes", fieldNodes, kindNumber}, {"AllocNodes", fieldAllocNodes, kindNumber},
		{"ReqMem", fieldReqMem, kindNumber}, {"Constraints", fieldConstraints, kindFeatures},
		{"Reservation", fieldReservation, kindWord}, {"SubmitLine", fieldSubmitLine, kindCommand},
	} {
		known[strings.ToLower(c.name)] = c
	}
	for kind, names := range map[kind]string{
		kindText:   "AdminComment Comment SystemComment Extra Container StdErr StdIn StdOut WCKey",
		kindPath:   "WorkDir",
		kindWord:   "Group McsLabel",
		kindWords:  "Flags Licenses QOSREQ",
		kindSpan:   "CPUTime Planned PlannedCPU Reserved ResvCPU Suspended SystemCPU TotalCPU UserCPU",
		kindNumber: "AssocID CPUTimeRAW DBIndex DerivedExitCode ExitCode GID NTasks PlannedCPURAW QOSRAW ResvCPURAW Restarts UID WCKeyID",
		kindOther:  "BlockID ConsumedEnergy ConsumedEnergyRaw FailedNode Layout ReservationId",
	} {
		for name := range strings.FieldsSeq(names) {
			known[strings.ToLower(name)] = column{name, unread, kind}
		}
	}
	return known
})

// columnNamed returns the column of that name, and whether sacct has it.
func columnNamed(name string) (column, bool) {
	name = strings.Trim(name, ` "`)
	lower := strings.Map(func(r rune) rune {
		if r == ' ' || r == '_' || r == '-' || r == '.' {
			return -1
		}
		return r
	}, strings.ToLower(name))
	if c, ok := knownColumns()[lower]; ok {
		return c, true
	}
	if strings.HasPrefix(lower, "tresusage") {
		return column{name, unread, kindTRES}, true
	}
	usage := slices.ContainsFunc([]string{"ave", "max", "min", "reqcpufreq"}, func(prefix string) bool { return strings.HasPrefix(lower, prefix) })
	return column{name, unread, kindOther}, usage
}

// cells are one record's values, whatever its form.
type cells struct {
	line int
	// names has the name of each field that the export has.
	names  *[fieldCount]string
	values [fieldCount]string
	// throttle is that of the array, which only JSON gives apart from the id.
	throttle int
}

func (c *cells) has(fields ...field) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return c.names[f] != "" })
}

// isStep goes by the id or, in an export without one, by what only a job has.
func (c *cells) isStep() bool {
	v := &c.values
	if c.has(fieldID, fieldRawID) {
		return namesStep(v[fieldID]) || namesStep(v[fieldRawID])
	}
	for _, f := range []field{fieldUser, fieldPartition, fieldLimit, fieldLimitRaw, fieldQOS} {
		if c.has(f) {
			return v[f] == ""
		}
	}
	return v[fieldName] == "batch" || v[fieldName] == "extern"
}

// namesStep is false for 1.63485E+05, which is a spreadsheet's rounding of an id, and so is refused.
func namesStep(id string) bool {
	_, step, found := strings.Cut(id, ".")
	rest := strings.TrimLeft(step, "0123456789")
	return found && (rest == step || !strings.HasPrefix(strings.ToUpper(rest), "E+"))
}

// missing lists the needed columns that the export lacks.
func (c *cells) missing() (names []string) {
	if !c.has(fieldSubmit) {
		names = append(names, "Submit")
	}
	if !c.has(fieldElapsed, fieldElapsedRaw) {
		if !c.has(fieldStart) {
			names = append(names, "Start")
		}
		if !c.has(fieldEnd) {
			names = append(names, "End")
		}
	}
	// CPUs alone will do, but an export that is to be made again should have the GPUs too.
	if !c.showsGPUs() && (len(names) > 0 || !c.has(fieldCPUs, fieldReqCPUs)) {
		names = append(names, "AllocTRES")
	}
	return names
}

func (c *cells) showsGPUs() bool {
	return c.has(fieldAllocTRES, fieldReqTRES, fieldAllocGRES, fieldReqGRES)
}

// namesOf returns the name of each field among columns.
func namesOf(columns []column) *[fieldCount]string {
	var names [fieldCount]string
	for _, c := range columns {
		if c.field != unread {
			names[c.field] = c.name
		}
	}
	return &names
}

// columnsNamed returns the columns in a list such as sacct's -o takes.
func columnsNamed(list string) (columns []column) {
	for name := range strings.SplitSeq(list, ",") {
		c, _ := columnNamed(name)
		columns = append(columns, c)
	}
	return columns
}
