package predict

import (
	"fmt"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/trainingfile"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/models/perf/fit"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/table"
)

// FittedPrediction is the speeds of a table of runs, from a fit to another.
type FittedPrediction struct {
	Rows   int           `json:"fitted_rows"`
	Points []FittedPoint `json:"points"`
	// Notes say what was fitted, skipped and ignored.
	Notes []string `json:"notes"`
	// CSV is the table of runs, with images_per_s, low and high filled in.
	CSV []byte `json:"-"`
}

// FittedPoint is one run of a FittedPrediction.
type FittedPoint struct {
	System string  `json:"system"`
	Model  string  `json:"model"`
	Batch  int     `json:"batch_per_gpu"`
	GPUs   int     `json:"gpus"`
	Nodes  int     `json:"nodes"`
	Rate   float64 `json:"images_per_s"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// FromFit fits the speed model to the runs in one file, and predicts those in another. decimal is "point", "comma" or empty.
func FromFit(measuredPath, pointsPath, decimal string, catalog perf.Catalog) (*FittedPrediction, error) {
	mark, known := map[string]byte{"": 0, "point": '.', "comma": ','}[decimal]
	if !known {
		return nil, suggest.Unknown("decimal mark", decimal, []string{"point", "comma"})
	}
	measured, err := trainingfile.Read(measuredPath, true, table.Style{Decimal: mark})
	if err != nil {
		return nil, err
	}
	points, err := trainingfile.Read(pointsPath, false, table.Style{Decimal: mark})
	if err != nil {
		return nil, err
	}
	rows, notes := fittable(measured, catalog)
	fitted, err := fit.New(rows, catalog)
	if err != nil {
		return nil, fmt.Errorf("%s: %w (%s)", measured.Name, err, strings.Join(notes, "; "))
	}
	p := &FittedPrediction{Rows: len(rows), Points: []FittedPoint{}, Notes: notes}
	if misses := fitted.Misses(); len(misses) > 0 {
		worst := rows[misses[0]]
		p.Notes = append(p.Notes, fmt.Sprintf("the fit misses %s by more than 25%%, the worst being %s on %s of %q: check its rate",
			quantity.Plural(len(misses), "row"), worst.Model, quantity.Plural(worst.GPUs, "GPU"), worst.System))
	}
	var rates []perf.Rate
	for _, r := range points.Rows {
		rate, err := fitted.Predict(r.Row)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", points.Name, r.Line, err)
		}
		rates = append(rates, rate)
		p.Points = append(p.Points, FittedPoint{r.System, r.Model, r.Batch, r.GPUs, r.Nodes, short(rate.Mid), short(rate.Low), short(rate.High)})
		note := fmt.Sprintf("no fitted row has the system %q, so it is predicted from the presets and the other systems", r.System)
		if !slices.ContainsFunc(rows, func(o fit.Row) bool { return strings.EqualFold(o.System, r.System) }) && !slices.Contains(p.Notes, note) {
			p.Notes = append(p.Notes, note)
		}
	}
	for _, f := range []*trainingfile.File{measured, points} {
		if len(f.Unused) > 0 {
			p.Notes = append(p.Notes, fmt.Sprintf("%s: ignored the columns %s", f.Name, strings.Join(f.Unused, ", ")))
		}
	}
	p.CSV = points.CSV(rates)
	return p, nil
}

// fittable returns the rows that have a rate and are not marked as outliers, and says what it left out.
func fittable(f *trainingfile.File, catalog perf.Catalog) (rows []fit.Row, notes []string) {
	var outliers, empty int
	systems := map[string]bool{}
	for _, r := range f.Rows {
		switch {
		case r.Outlier:
			outliers++
		case r.Rate == 0:
			empty++
		default:
			rows, systems[strings.ToLower(r.System)] = append(rows, r.Row), true
			note := fmt.Sprintf("the model %q is not in the catalog, so its size is fitted too", r.Model)
			if _, err := catalog.Find(r.Model); err != nil && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	first := fmt.Sprintf("fitted %s of %s; skipped %d noted as outliers and %d without a rate",
		quantity.Plural(len(rows), "row"), quantity.Plural(len(systems), "system"), outliers, empty)
	return rows, append([]string{first}, notes...)
}
