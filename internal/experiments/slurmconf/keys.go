package slurmconf

import (
	"slices"
	"strings"
)

// policyKeys are the settings that go to policy slurm.
var policyKeys = strings.Fields(`SchedulerType PriorityType PriorityWeightAge PriorityWeightAssoc PriorityWeightFairshare
	PriorityWeightJobSize PriorityWeightPartition PriorityWeightQOS PriorityWeightTRES PriorityDecayHalfLife PriorityCalcPeriod
	PriorityMaxAge PriorityFavorSmall PriorityFlags PriorityUsageResetPeriod FairShareDampeningFactor PreemptType PreemptMode
	PreemptExemptTime JobRequeue OverTimeLimit KillWait ResvOverRun AccountingStorageEnforce EnforcePartLimits Epilog`)

var memoryKeys = strings.Fields("DefMemPerCPU DefMemPerNode DefMemPerGPU MaxMemPerCPU MaxMemPerNode")

// ownKeys are the settings that this package interprets.
var ownKeys = append(strings.Fields(`version DefCpuPerGPU SelectType SelectTypeParameters TopologyPlugin AccountingStorageTRES
	DependencyParameters FastSchedule GresTypes JobRequeue`), memoryKeys...)

// Overrides reports whether name is a top-level setting that Load itself interprets.
func Overrides(name string) bool { return among(name, ownKeys...) }

// plumbingKeys do not change who runs when. They are from the manuals of old and new versions.
var plumbingKeys = strings.Fields(`AccountingStorageBackupHost AccountingStorageExternalHost AccountingStorageHost
	AccountingStorageLoc AccountingStorageParameters AccountingStoragePass AccountingStoragePort AccountingStorageType
	AccountingStorageUser AccountingStoreFlags AccountingStoreJobComment AcctGatherEnergyType AcctGatherFilesystemType
	AcctGatherInfinibandType AcctGatherInterconnectType AcctGatherNodeFreq AcctGatherProfileType AuthAltParameters AuthAltTypes
	AuthInfo AuthType BackupAddr BackupController BatchStartTimeout BcastExclude BcastParameters CacheGroups CertgenParameters
	CertgenType CertmgrParameters CertmgrType CheckpointType ChosLoc ClusterName CommunicationParameters ControlAddr
	ControlMachine CoreSpecPlugin CpuFreqDef CpuFreqGovernors CredType CryptoType DataParserParameters DebugFlags
	DefaultStorageHost DefaultStorageLoc DefaultStoragePass DefaultStoragePort DefaultStorageType DefaultStorageUser
	DisableRootJobs EioTimeout EpilogMsgTime EpilogTimeout ExtSensorsFreq ExtSensorsType FirstJobId GetEnvTimeout GpuFreqDef
	GroupUpdateForce GroupUpdateTime HashPlugin HealthCheckInterval HealthCheckNodeState HealthCheckProgram HttpParserType
	InactiveLimit InteractiveStepOptions JobAcctGatherFrequency JobAcctGatherParams JobAcctGatherType JobCheckpointDir
	JobCompHost JobCompLoc JobCompParams JobCompPass JobCompPort JobCompType JobCompUser JobContainerType
	JobCredentialPrivateKey JobCredentialPublicCertificate JobFileAppend KeepAliveTime KillOnBadExit LaunchParameters
	LaunchType Layouts LicensesUsed LogTimeFormat MailDomain MailProg MaxArraySize MaxBatchRequeue MaxDBDMsgs MaxJobId MaxNodeCount
	MaxStepCount MaxTasksPerNode MCSParameters MemLimitEnforce MessageTimeout MetricsType MinJobAge MpiDefault MpiParams
	MsgAggregationParams NamespaceType PluginDir PlugStackConfig PowerParameters PrEpParameters PrEpPlugins
	PrioritySiteFactorParameters PrivateData ProctrackType PrologEpilogTimeout PrologFlags PrologTimeout PropagatePrioProcess
	PropagateResourceLimits PropagateResourceLimitsExcept RebootProgram ReconfigFlags ResumeFailProgram ResumeProgram
	ResumeRate ResumeTimeout ResvEpilog ResvProlog ReturnToService RoutePlugin SallocDefaultCommand SbcastParameters
	SchedulerAuth SchedulerPort SchedulerRootFilter SchedulerTimeSlice ScronParameters SlurmctldAddr SlurmctldDebug
	SlurmctldHost SlurmctldLogFile SlurmctldParameters SlurmctldPidFile SlurmctldPlugstack SlurmctldPort
	SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg SlurmctldSyslogDebug SlurmctldTimeout SlurmdDebug SlurmdLogFile
	SlurmdParameters SlurmdPidFile SlurmdPlugstack SlurmdPort SlurmdSpoolDir SlurmdSyslogDebug SlurmdTimeout SlurmdUser
	SlurmSchedLogFile SlurmSchedLogLevel SlurmUser SrunEpilog SrunPortRange SrunProlog StateSaveLocation SuspendExcNodes
	SuspendExcParts SuspendExcStates SuspendProgram SuspendRate SuspendTimeout SwitchParameters SwitchType TaskEpilog
	TaskPlugin TaskPluginParam TaskProlog TCPTimeout TLSParameters TLSType TmpFS TrackWCKey TreeWidth UnkillableStepProgram
	UnkillableStepTimeout UrlParserType UsePAM VSizeFactor WaitTime X11Parameters`)

// schedulerItems are the items of SchedulerParameters, which an override may name by themselves.
var schedulerItems = append(strings.Fields(`allow_zero_lic assoc_limit_continue assoc_limit_stop batch_sched_delay
	bf_allow_magnetic_slot bf_busy_nodes bf_continue bf_hetjob_immediate bf_hetjob_prio bf_interval bf_job_part_count_reserve
	bf_licenses bf_max_job_array_resv bf_max_job_assoc bf_max_job_part bf_max_job_start bf_max_job_test bf_max_job_user
	bf_max_job_user_part bf_max_time bf_min_age_reserve bf_min_prio_reserve bf_node_space_size bf_one_resv_per_job bf_resolution
	bf_running_job_reserve bf_topopt_enable bf_topopt_iterations bf_window bf_window_linear bf_yield_interval bf_yield_rpc_cnt
	bf_yield_sleep build_queue_timeout default_queue_depth defer defer_batch delay_boot disable_job_shrink enable_job_state_cache
	enable_user_top Ignore_NUMA ignore_prefer_validation kill_invalid_depend max_array_tasks max_depend_depth max_rpc_cnt
	max_sched_time max_script_size max_submit_line_size max_switch_wait no_backup_scheduling no_env_cache nohold_on_prolog_fail
	pack_serial_at_end partition_job_depth permit_job_expansion preempt_reorder_count preempt_strict_order preempt_youngest_first
	reduce_completing_frag requeue_delay requeue_setup_env_fail salloc_wait_nodes sbatch_wait_nodes sched_interval
	sched_max_job_start sched_min_interval spec_cores_first time_min_as_soft_limit`), plumbingItems...)

// plumbingItems are those that concern only steps, commands or the controller's bookkeeping.
var plumbingItems = strings.Fields(`bb_array_stage_cnt correspond_after_task_cnt disable_hetjob_steps enable_hetjob_steps
	step_retry_count step_retry_time whole_hetjob whole_pack`)

var preemptItems = strings.Fields(`min_exempt_priority reclaim_licenses reorder_count send_user_signal strict_order
	suspend_grace_time youngest_first`)

// gap is a setting that is not modelled. It has no effect with one of the harmless values, or with none.
type gap struct{ name, harmless, effect string }

func (g gap) matters(value string) bool {
	return value != "" && !among(value, strings.Fields(g.harmless)...)
}

const (
	powerSaving = "idle nodes are powered down and jobs wait for them to start; here nodes are always ready"
	refusesJobs = "Slurm keeps some jobs out of the partition; here any job may use it"
	memoryCap   = "Slurm holds or refuses a job that asks for more memory on a node; here it runs"
)

var settingGaps = []gap{
	{"AllowSpecResourcesUsage", "NO 0", "jobs may ask for the cores that are kept for the system; here they cannot"},
	{"BurstBufferType", "burst_buffer/none", "jobs wait for their data to be staged; here they do not"},
	{"CliFilterPlugins", "none cli_filter/none", "a plugin may change or refuse requests; a log shows them as changed, but other jobs are taken as given"},
	{"CompleteWait", "0", "nothing starts for that long while a job is completing; here scheduling goes on"},
	{"Epilog", "", "nodes stay busy while it runs; here it takes no time"},
	{"EpilogSlurmctld", "", "nodes stay busy while it runs; here it takes no time"},
	{"FederationParameters", "", "jobs may run on other clusters of a federation; here there is one cluster"},
	{"JobSubmitPlugins", "none job_submit/none", "a plugin may change or refuse requests; a log shows them as changed, but other jobs are taken as given"},
	{"Licenses", "", "jobs wait for licences; here they never do"},
	{"MaxMemPerNode", "0 UNLIMITED INFINITE", memoryCap},
	{"MCSPlugin", "mcs/none", "jobs with different labels may not share a node; here they may"},
	{"NodeFeaturesPlugins", "", "nodes are rebooted to change their features; here features are fixed"},
	{"PowerPlugin", "none power/none", "a power cap may hold jobs back; here there is none"},
	{"PriorityParameters", "", "it is passed to the priority plugin; here it has no effect"},
	{"PrioritySiteFactorPlugin", "none site_factor/none", "a plugin adds to each job's priority; here the site factor is 0"},
	{"Prolog", "", "jobs hold their nodes while it runs; here it takes no time beyond the job's own"},
	{"PrologSlurmctld", "", "jobs hold their nodes while it runs; here it takes no time beyond the job's own"},
	{"RequeueExit", "", "jobs with these exit codes are requeued; here only those that a log shows requeued are"},
	{"RequeueExitHold", "", "jobs with these exit codes are requeued and held; here they end"},
	{"SuspendTime", "-1 INFINITE NONE", powerSaving},
	{"TopologyParam", "none", "it can change how nodes are chosen under switches; here it has no effect"},
}

var partitionGaps = []gap{
	{"AllocNodes", "ALL", refusesJobs},
	{"AllowAccounts", "ALL", refusesJobs},
	{"AllowGroups", "ALL", refusesJobs},
	{"AllowQos", "ALL", refusesJobs},
	{"DenyAccounts", "", refusesJobs},
	{"DenyQos", "", refusesJobs},
	{"ReqResv", "NO", refusesJobs},
	{"RootOnly", "NO", refusesJobs},
	{"Alternate", "", "jobs go to that partition while this one is closed; here they are refused"},
	{"ExclusiveTopo", "NO", "a job has its switch or block to itself; here it does not"},
	{"ExclusiveUser", "NO", "only one user's jobs may share a node; here anyone's may"},
	{"MaxCPUsPerNode", "UNLIMITED INFINITE", "the partition's jobs may use only that many CPUs of a node; here they may use all"},
	{"MaxCPUsPerSocket", "UNLIMITED INFINITE", "the partition's jobs may use only that many CPUs of a socket; here they may use all"},
	{"MaxMemPerNode", "0 UNLIMITED INFINITE", memoryCap},
	{"PowerDownOnIdle", "NO", powerSaving},
	{"SuspendTime", "-1 INFINITE NONE GLOBAL", powerSaving},
	{"Topology", "", "the partition has a topology of its own; here it has the cluster's"},
}

var nodeGaps = []gap{
	{"RestrictedCoresPerGPU", "0", "those cores are kept for jobs with GPUs; here any job may use them"},
	{"Topology", "", "it places the node under a switch; here only topology.conf does"},
}

// The keys of each kind of line that are interpreted or harmless.
var (
	settingKeys = slices.Concat(policyKeys, ownKeys, plumbingKeys, []string{"SchedulerParameters", "PreemptParameters", "MaxJobCount"})
	nodeKeys    = strings.Fields(`NodeName BcastAddr Boards CoreSpecCount CoresPerSocket CpuBind CPUs CpuSpecList Feature Features Gres
		MemSpecLimit NodeAddr NodeHostname Port Procs RealMemory Reason Sockets SocketsPerBoard State ThreadsPerCore TmpDisk
		TRESWeights Weight`)
	partitionKeys = strings.Fields(`PartitionName CpuBind Default DefaultTime DefCpuPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode
		DisableRootJobs GraceTime Hidden LLN MaxMemPerCPU MaxNodes MaxTime MinNodes Nodes OverSubscribe OverTimeLimit PreemptMode
		Priority PriorityJobFactor PriorityTier QOS ResumeTimeout SelectTypeParameters Shared State SuspendTimeout TRESBillingWeights`)
)

func withGaps(keys []string, gaps []gap) []string {
	keys = slices.Clone(keys)
	for _, g := range gaps {
		keys = append(keys, g.name)
	}
	return keys
}
