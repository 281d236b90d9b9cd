package perf

import "dryrack.example/dryrack/models"

// ImageNet returns the training set of ImageNet 2012.
func ImageNet() Dataset { return Dataset{Samples: 1_281_167, SampleSize: 115_440, Decode: 1} }

// Builtin returns new copies of the models that need no file.
func Builtin() Catalog {
	p100, k80 := models.GPUPreset("p100-sxm2"), models.GPUPreset("k80")
	tf := models.Origin{Kind: models.Measured, Source: "TensorFlow's benchmarks of May 2017"}
	azure := models.Origin{Kind: models.Measured, Source: "Horovod on Azure Batch AI"}
	alexnet := convolutional("alexnet", 61_100_840, 0.73, 3, trafficAlexNet, Speed{p100, 512, 2987, tf}, Speed{k80, 512, 684, tf})
	alexnet.HalfBatch, alexnet.Batch = 37, 256 // from its speeds at 64 and 512
	vit := transformer("vit-b16", 86.6e6, 12, 768, 197, 64)
	vit.Data = ImageNet()
	return Catalog{
		alexnet,
		convolutional("googlenet", 6_998_552, 2, 26, 1),
		convolutional("inception3", 23_869_094, 6, 89, 1, Speed{p100, 64, 142, tf}, Speed{k80, 64, 30.8, tf}),
		convolutional("resnet50", 25_610_269, 4, 103, 1, Speed{p100, 32, 195, tf}, Speed{k80, 64, 51.5, tf}),
		convolutional("resnet101", 44_654_608, 8, 155, 1, Speed{models.GPUPreset("p100-pcie"), 64, 132, azure}),
		convolutional("resnet152", 60_344_387, 11, 219, 1, Speed{p100, 64, 91.8, tf}, Speed{k80, 32, 19.7, tf}),
		convolutional("vgg16", 138_357_544, 16, 58, trafficVGG, Speed{p100, 64, 154, tf}, Speed{k80, 32, 36.3, tf}),
		vit,
		transformer("bert-base", 110e6, 12, 768, 128, 32),
		transformer("bert-large", 340e6, 24, 1024, 512, 4),
		transformer("gpt2-medium", 355e6, 24, 1024, 1024, 1),
		transformer("gpt2-xl", 1558e6, 48, 1600, 1024, 4),
	}
}

// The models' Traffic, where the fit to the public measurements sets it well apart from 1.
const trafficAlexNet, trafficVGG = 1.3, 0.85

// convolutional takes thousands of millions of multiply-adds, and activations in MB, for one image.
func convolutional(name string, parameters, multiplyAdds, activations, traffic float64, speeds ...Speed) *Model {
	return &Model{
		Name: name, Parameters: parameters, Forward: 2e9 * multiplyAdds, Activations: models.Bytes(1e6 * activations),
		OptimizerCopies: 1, Batch: 32, Precision: FP32, HalfBatch: 8, Traffic: traffic, Speeds: speeds, Data: ImageNet(),
		Origin: models.Origin{Kind: models.Published, Source: "HPE's Deep Learning Benchmarking Suite and S. Albanie's convnet-burden"},
	}
}

// transformer counts the work and the activations of one sequence from the layers' shape, with heads 64 wide.
func transformer(name string, parameters, layers, width, tokens float64, batch int) *Model {
	forward := 2*parameters*tokens + 4*layers*tokens*tokens*width
	return &Model{
		Name: name, Parameters: parameters, Forward: forward,
		Activations:     models.Bytes(2 * layers * tokens * (34*width + 5*tokens*width/64)),
		OptimizerCopies: 2, Batch: batch, Precision: Mixed, HalfBatch: HalfBatch(forward), Traffic: 1,
		Data:   Dataset{Samples: 3e9 / tokens, SampleSize: models.Bytes(4 * tokens)},
		Origin: models.Origin{Kind: models.Assumed, Source: "counted from the layers' shape"},
	}
}

// HalfBatch returns the Model.HalfBatch to assume: as much work as eight images of ResNet-50.
func HalfBatch(forward float64) float64 { return 8 * 8e9 / forward }
