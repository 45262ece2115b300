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
  axis: string;
  figures: { label: string; unit: string }[];
  /** One for each setting. For each figure it has a mean and a deviation, or neither. */
  points: { place: string; line: string; spreads: number[][] }[];
}

/** Pairs of a step and a count. Step N ends at 2 ** (N / 4) ns; step 0 is no delay. */
type Latencies = [number, number][];

/** Tasks are places in `names`. Columns have one entry for each slot, in percent of its length. */
interface Run {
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
  exactFrom: number;
  exactUntil: number;
  /** Triples of the time since the last, a task, and its CPU; or -1 for waiting, -2 for away. */
  places: number[];
  /** The same, with its PR. */
  priorities: number[];
  shares: { name: string; nice: number; share: number }[];
}

interface TaskColumns {
  task: number;
  run: number[];
  wait: number[];
  priority: number[];
  latencies: Latencies;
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

/** What a lane shows in a stretch. `run` and `wait` are fractions of it. */
interface Sample {
  run: number;
  wait: number;
  /** On a CPU's lane, the task that ran most; on a task's, its CPU if that is known. Else -1. */
  partner: number;
}

declare const Chart: typeof import("chart.js").Chart;
