// The data that the program writes into a page. Times are in nanoseconds.

interface Page {
  title: string;
  command: string;
  verdict: string;
  details: string;
  findings: string[];
  tables: { title: string; rows: string[][]; note: string }[];
  runs?: Run[];
  case?: Case;
  schedulers?: string[];
  cells?: Cell[];
  sweep?: Sweep;
}

interface Sweep {
  seeds: number;
  /** Whether the intervals are 95% intervals of the mean. With too few seeds they run from the least value to the most. */
  hasConfidence: boolean;
  /** Whether the chart goes above the first table. */
  comesFirst: boolean;
  /** What the sweep varies. The unit is empty if the values are words. */
  axes: { name: string; unit: string }[];
  figures: { label: string; unit: string; isGoal: boolean }[];
  /**
   * One point for each setting in each condition, with a place for each axis and a value for each figure.
   * A place has no text if its axis is a tunable of another scheduler.
   */
  points: { scheduler: string; places: { text: string | null; number: number | null }[]; values: (SweptValue | null)[] }[];
}

/** One figure of one setting, over all the seeds. */
interface SweptValue {
  mean: number;
  interval: [number, number];
  atLeast: boolean;
  /** A word such as "overloaded", or empty. */
  flaw: string;
}

/** Pairs of a step and a count. Step N ends at 2 ** (N / 4) ns; step 0 is no delay. */
type Latencies = [number, number][];

/**
 * One run's timeline. A task is given as an index into `names`. The lists `busy`, `run`, `wait` and
 * `waiting` have one entry for each slot, as a percentage of the slot's length.
 */
interface Run {
  /** The run's label, or else its scheduler. */
  name: string;
  /** The name, with the scheduler's settings. */
  scheduler: string;
  elapsed: number;
  cpuCount: number;
  taskCount: number;
  outline: string;
  why: string[];
  subject: string;
  names: string[];
  slot: number;
  cpus: { busy: number[]; task: number[] }[];
  tasks: TaskColumns[];
  waiting: number[];
  latencies: Latencies;
  stretches: StretchColumns[];
  reasons: string[];
  /** The worst waits of the explained tasks, longest first. */
  waits: Wait[];
  shares: { name: string; nice: number; share: number }[];
  /** Whether the run has cgroups, and its scheduler follows their weights. */
  weightsCount: boolean;
}

/** A part of a run that is kept exactly. */
interface StretchColumns {
  from: number;
  until: number;
  /**
   * Each change is three numbers: the time since the previous change, a task, and that task's place.
   * A place is a CPU, -1 for waiting, -2 for blocked or exited, or -3 for throttled.
   */
  places: number[];
  /** Like `places`, but the third number is the task's PR. */
  priorities: number[];
  /** Like `places`, but the third number is an index into the run's `reasons`, or -1. */
  reasons: number[];
}

interface Wait {
  task: string;
  start: number;
  length: number;
  ended: boolean;
  /** The first sentence says when the wait began and how long it was. The others say why. */
  sentences: string[];
}

interface TaskColumns {
  task: number;
  run: number[];
  wait: number[];
  priority: number[];
  latencies: Latencies;
  /** The task's last cgroup, unless that is the root. */
  cgroup?: string;
  /** If the task was ever throttled, that part of `wait`, and the last reason for it. */
  throttled?: number[];
  throttleReason?: string;
}

interface Case {
  title: string;
  source: string;
  figures: { label: string; rows: CaseRow[] }[];
}

interface CaseRow {
  label: string;
  unit: string;
  published: number | null;
  published_text: string;
  simulated: number | null;
  verdict: string;
  why: string;
  fitted: string;
}

interface Reading {
  name: string;
  unit: string;
  value: number | null;
}

interface Cell {
  workload: string;
  machine: string;
  scheduler: string;
  seed: number;
  outcome: string;
  note: string;
  command: string;
  readings: Reading[];
  checks: (Reading & { outcome: string; weakness: string })[];
  findings: { kind: string; message: string }[];
}

/** A stretch of time. */
interface View {
  from: number;
  until: number;
}

/** What a lane shows in a stretch. `run` and `wait` are fractions of that stretch. */
interface Sample {
  run: number;
  wait: number;
  /** On a task's lane, the part of `wait` in which the task is throttled. */
  throttled: number;
  /** On a CPU's lane, the task that ran most. On a task's lane, its CPU. It is -1 if unknown. */
  partner: number;
}

declare const Chart: typeof import("chart.js").Chart;
