package probe

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
)

func TestSpeedsAsJobsPrintThem(t *testing.T) {
	for line, want := range map[string]samples.Speed{
		"10 images/sec: 133.7 +/- 0.9 (jitter = 1.0)":                          {Rate: 133.7},
		"total images/sec: 135.72":                                             {Rate: 135.72, Total: true},
		"Epoch 3: 1,204.5 img/s, loss 0.3":                                     {Rate: 1204.5},
		"Speed: 1.2e3 samples/sec accuracy=0.9":                                {Rate: 1200},
		"{'train_samples_per_second': 88.5, 'train_steps_per_second': 2.7}":    {Rate: 88.5, Total: true},
		" 40%|####  | 4/10 [00:01<00:01,  3.25it/s]":                           {Rate: 3.25, Steps: true},
		"4/10 [00:10<00:15, 2.50s/it]":                                         {Rate: 0.4, Steps: true},
		"100/100 [====] - 5s 50ms/step - loss: 0.1":                            {Rate: 20, Steps: true},
		"3.1 it/s, 99 examples per second":                                     {Rate: 99},
		"INFO:tensorflow:global_step/sec: 2.5":                                 {Rate: 2.5, Steps: true},
		"{'eval_samples_per_second': 900}":                                     {},
		"Loading checkpoint shards: 2/2 [00:01<00:00, 1.9it/s]":                {},
		"read 120 MB/s, 5000 tokens/s, 12 images/step, limit/s: 4, 0.00 img/s": {},
		"133,7 img/s": {},
	} {
		got, found := speedIn(line, nil)
		assert.Equal(t, want, got, line)
		assert.Equal(t, want.Rate > 0, found, line)
	}
}
