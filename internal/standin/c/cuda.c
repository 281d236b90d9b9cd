/* Work is timed as it is issued, on a clock of our own. What the real driver would refuse, or would turn into a
   fault or a wrong timing, is an error here. */
#include "standin.h"

#include <sched.h>
#include <sys/mman.h>

enum { BAD = 1, NO_MEMORY = 2, NOT_STARTED = 3, NO_CONTEXT = 201, BAD_HANDLE = 400, NOT_READY = 600, ILLEGAL = 700 };

/* The truth, in bytes, operations and seconds. */
static const double IN = 11.2e9, OUT = 12.4e9, PAGEABLE = 4.5e9, FAR = 3.5e9, PEER = 9.7e9, STAGED = 5.1e9, DRAM = 510e9,
	FLOPS = 8.6e12, COPY_LATENCY = 3e-6, LAUNCH = 7e-6;

typedef struct { uint64_t at, size; int far; } Block;
typedef struct {
	int gpu, live, streams, blocks, peers, fmas;
	Block block[8];
	double queue[32], multiprocessors, peer_engine, computed, done;
} Context;
typedef struct { Context *context; int queue; double free; } Stream;
typedef struct { Context *context; double at; } Event;

static Context contexts[MOST];
static __thread Context *current;
static Block pinned[3 * MOST];
static int started, queues, pins;
/* The host's time, and when each PCIe switch's uplink is next free, each way. */
static double now, uplink[MOST / 2][2];

#define NEED_CONTEXT if (!current || !current->live) return NO_CONTEXT
#define NEED_STREAM NEED_CONTEXT; if (!s || s->context != current) return BAD_HANDLE

void standin_wait(double seconds) { now += seconds; }

static double later(double a, double b) { return a > b ? a : b; }

/* 2% either way, and one in forty takes half as long again. */
static double noise(void) { return (0.98 + 0.04 * drand48()) * (drand48() < 0.025 ? 1.5 : 1); }

static void note(const char *what, int gpu) {
	FILE *log = fopen(setting("STANDIN_LOG", "/dev/null"), "a");
	if (log) fprintf(log, "%s %d %.3f\n", what, gpu, now), fclose(log);
}

/* CUDA_VISIBLE_DEVICES may name one of CUDA's ordinals. */
static int shown(void) { return getenv("CUDA_VISIBLE_DEVICES") ? strlen(getenv("CUDA_VISIBLE_DEVICES")) == 1 : gpus(); }
static int gpu_of(int device) { return gpus() - 1 - (device - 100) - atoi(setting("CUDA_VISIBLE_DEVICES", "0")); }
static int share(int gpu) { return fault("mig", gpu) ? 4 : 1; }

static Block *find(Block *blocks, int n, uint64_t at, uint64_t size) {
	for (Block *b = blocks; b < blocks + n; b++)
		if (b->at <= at && at + size <= b->at + b->size) return b;
	return NULL;
}

static int owns(Context *c, uint64_t at, uint64_t size) { return find(c->block, c->blocks, at, size) != NULL; }

int cuInit(unsigned flags) {
	hang_if("hang-cuda", 0);
	if (flags || getenv("CUDA_LAUNCH_BLOCKING")) return BAD;
	if (fault("stub", 0) || fault("mismatch", 0) || !shown()) return fault("stub", 0) ? 34 : shown() ? 803 : 100;
	queues = atoi(setting("CUDA_DEVICE_MAX_CONNECTIONS", fault("few-queues", 0) ? "4" : "8"));
	srand48(atoi(setting("STANDIN_SEED", "1")));
	return !(started = 1);
}

int cuDeviceGetCount(int *n) { *n = shown(); return started ? 0 : NOT_STARTED; }
/* A device is not its ordinal, though NVIDIA's happens to be. */
int cuDeviceGet(int *device, int ordinal) { *device = 100 + ordinal; return started ? ordinal >= shown() : NOT_STARTED; }
int cuDeviceGetName(char *text, int size, int d) { return snprintf(text, size, "%s%s", product(), fault("mig", gpu_of(d)) ? " MIG 2g.4gb" : "") >= size; }
int cuDeviceGetPCIBusId(char *text, int size, int d) { return fault("no-cuda-bus", 0) ? 801 : snprintf(text, size, "0000:%02x:00.0", bus(gpu_of(d))) >= size; }
int cuDeviceTotalMem_v2(size_t *n, int d) { *n = MEMORY / share(gpu_of(d)) - RESERVED; return 0; }

int cuDeviceGetAttribute(int *value, int which, int d) {
	*value = which == 16 ? MULTIPROCESSORS / share(gpu_of(d)) : which == 40 ? 2 : which == 75 ? 6 : which == 76 ? 0 : -1;
	return *value < 0;
}

int cuDevicePrimaryCtxRetain(Context **c, int d) {
	int gpu = gpu_of(d);
	if (fault("exclusive", gpu)) return 46;
	*c = &contexts[gpu], (*c)->gpu = gpu, (*c)->live = 1;
	note("context", gpu);
	return 0;
}

int cuDevicePrimaryCtxRelease(int d) { note("released", gpu_of(d)); return contexts[gpu_of(d)].live = 0; }
int cuCtxSetCurrent(Context *c) { current = c; return 0; }
int cuCtxSynchronize(void) { NEED_CONTEXT; now = later(now, current->done); return 0; }

int cuMemGetInfo_v2(size_t *free, size_t *total) {
	NEED_CONTEXT;
	*total = MEMORY / share(current->gpu) - RESERVED;
	*free = fault("full", current->gpu) ? 700ull * MIB : *total - 300ull * MIB;
	for (int i = 0; i < current->blocks; i++) *free -= current->block[i].size;
	return 0;
}

int cuMemAlloc_v2(uint64_t *at, size_t size) {
	size_t free, total;
	if (cuMemGetInfo_v2(&free, &total)) return NO_CONTEXT;
	if (size > free || current->blocks == 8) return NO_MEMORY;
	*at = (uint64_t)(1 + 8 * current->gpu + current->blocks) << 36;
	current->block[current->blocks++] = (Block){*at, size, 0};
	return 0;
}

int cuMemHostAlloc(void **at, size_t size, unsigned flags) {
	NEED_CONTEXT;
	if (flags || pins == 3 * MOST) return BAD;
	*at = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	pinned[pins++] = (Block){(uintptr_t)*at, size, fault("sockets", current->gpu) && sched_getcpu() % 2};
	return *at == MAP_FAILED ? NO_MEMORY : 0;
}

int cuStreamCreate(Stream **s, unsigned flags) {
	NEED_CONTEXT;
	*s = calloc(1, sizeof **s), (*s)->context = current, (*s)->queue = current->streams++ % queues;
	return flags != 1;
}

int cuStreamSynchronize(Stream *s) { NEED_STREAM; now = later(now, s->free); return 0; }
int cuEventCreate(Event **e, unsigned flags) { NEED_CONTEXT; *e = calloc(1, sizeof **e), (*e)->context = current; return flags != 0; }
int cuEventRecord(Event *e, Stream *s) { NEED_STREAM; e->at = later(now += 1e-6, s->free); return e->context == current ? 0 : BAD_HANDLE; }
int cuEventSynchronize(Event *e) { now = later(now, e->at); return 0; }

int cuEventElapsedTime(float *ms, Event *from, Event *to) {
	if (!from->at || !to->at || from->context != to->context) return BAD_HANDLE;
	*ms = fault("no-clock", 0) ? 0 : 1000 * (to->at - from->at);
	return from->at > now || to->at > now ? NOT_READY : 0;
}

/* Runs work after its stream's last, once resource is free. It returns when the work starts. */
static double run(Stream *s, double *resource, double seconds) {
	double start = later(later(now += LAUNCH, s->free), *resource);
	*resource = s->free = start + seconds;
	current->done = later(current->done, s->free);
	return start;
}

static int copy(uint64_t device, const void *host, size_t size, Stream *s, int out) {
	NEED_STREAM;
	if (!owns(current, device, size)) return BAD;
	if (fault("lost-midway", current->gpu)) return 999;
	Block *pin = find(pinned, pins, (uintptr_t)host, size);
	double rate = !pin ? PAGEABLE : pin->far ? FAR : (out ? OUT : IN) / (fault("narrow", current->gpu) ? 2 : 1);
	if (!pin && ((volatile const char *)host)[size - 4096] != 1) return BAD; /* its pages are not in place */
	run(s, &uplink[current->gpu / 2][out && !fault("half-duplex", 0)], (COPY_LATENCY + size / rate) * noise());
	if (!pin) now = s->free;
	return 0;
}

int cuMemcpyHtoDAsync_v2(uint64_t to, const void *from, size_t size, Stream *s) { return copy(to, from, size, s, 0); }
int cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t size, Stream *s) { return copy(from, to, size, s, 1); }
int cuDeviceCanAccessPeer(int *can, int a, int b) { *can = gpu_of(a) / 4 == gpu_of(b) / 4; return a == b; }

int cuCtxEnablePeerAccess(Context *peer, unsigned flags) {
	NEED_CONTEXT;
	if (flags || peer == current || peer->gpu / 4 != current->gpu / 4) return 217;
	if (current->peers >> peer->gpu & 1) return 704;
	current->peers |= 1 << peer->gpu;
	return 0;
}

int cuMemcpyPeerAsync(uint64_t to, Context *theirs, uint64_t from, Context *ours, size_t size, Stream *s) {
	NEED_STREAM;
	if (!owns(theirs, to, size) || !owns(ours, from, size)) return BAD;
	run(s, &ours->peer_engine, (COPY_LATENCY + size / (ours->peers >> theirs->gpu & 1 ? PEER : STAGED)) * noise());
	return 0;
}

int cuModuleLoadDataEx(Context **module, const char *ptx, unsigned options, void *keys, void *values) {
	NEED_CONTEXT;
	if (fault("no-compiler", 0)) return 221;
	if (options || keys || values || !strstr(ptx, ".target sm_60")) return 218;
	for (current->fmas = 0; (ptx = strstr(ptx + 1, "fma.rn.f32")); ) current->fmas++;
	*module = current;
	return 0;
}

/* A function is its module's address, plus 1 for spin, 2 for burn or 3 for move. */
int cuModuleGetFunction(char **f, Context *module, const char *name) {
	int kind = !strcmp(name, "spin") ? 1 : !strcmp(name, "burn") ? 2 : !strcmp(name, "move") ? 3 : 0;
	*f = (char *)module + kind;
	return kind ? 0 : 500;
}

int cuLaunchKernel(char *f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared,
	Stream *s, uint64_t **arguments, void **extra) {
	NEED_STREAM;
	Context *c = current;
	long kind = f - (char *)c;
	uint64_t threads = (uint64_t)gx * bx;
	if (kind < 1 || kind > 3) return BAD_HANDLE;
	if (!threads || gx > INT32_MAX || bx > 1024 || gy != 1 || gz != 1 || by != 1 || bz != 1 || shared || extra) return BAD;
	hang_if("hang-kernel", c->gpu);
	double seconds, *queue = &c->queue[s->queue];
	s->free = later(s->free, *queue); /* a kernel waits for the one before it in its queue to start */
	if (kind == 1) {
		double none = 0;
		*queue = run(s, &none, 1e-6 + *arguments[0] * 1e-9);
		return 0;
	} else if (kind == 2) {
		if (!owns(c, *arguments[0], 4 * threads) || !*arguments[1] || *arguments[1] >> 32) return ILLEGAL;
		seconds = 2.0 * c->fmas * *arguments[1] * threads / FLOPS;
		standin_loaded[c->gpu] = !fault("slow", c->gpu) || now < c->multiprocessors + 1e-3; /* a gap lowers the power */
	} else {
		uint64_t bytes = 16 * *arguments[2];
		if (threads < *arguments[2] || !owns(c, *arguments[0], bytes) || !owns(c, *arguments[1], bytes)) return ILLEGAL;
		seconds = 2 * bytes / DRAM;
	}
	seconds *= share(c->gpu) * noise() * (c->computed < 0.4 ? 3 : 1); /* the clock starts low */
	c->computed += seconds;
	*queue = run(s, &c->multiprocessors, seconds);
	return seconds > 2 ? 702 : 0;
}

#ifndef OLD
int cuDevicePrimaryCtxRelease_v2(int d) { return cuDevicePrimaryCtxRelease(d); }
int cuEventElapsedTime_v2(float *ms, Event *from, Event *to) { return cuEventElapsedTime(ms, from, to); }

int cuDeviceGetUuid_v2(char uuid[16], int d) {
	memset(uuid, 0, 16);
	uuid[14] = !fault("mig", gpu_of(d)) ? 0 : fault("mig-taken", gpu_of(d)) ? 1 : 3, uuid[15] = gpu_of(d);
	return 0;
}
#endif
