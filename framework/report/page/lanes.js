// Looks up what a CPU or a task did in a stretch of time. The answer is exact inside the run's exact
// stretches, and comes from the summarised slots elsewhere.

const WAITING = -1;
const AWAY = -2;
const THROTTLED = -3;

/** A value that changes in steps. */
class Steps {
  /** @param {number} initial */
  constructor(initial) {
    this.times = [-Infinity];
    this.values = [initial];
  }

  /**
   * @param {number} time
   * @param {number} value
   */
  add(time, value) {
    if (this.times.at(-1) === time) {
      this.times.pop();
      this.values.pop();
    }
    if (this.values.at(-1) === value) return;
    this.times.push(time);
    this.values.push(value);
  }

  /** @param {number} time */
  indexAt(time) {
    let [low, high] = [0, this.times.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.times[middle] <= time) low = middle;
      else high = middle;
    }
    return low;
  }

  /**
   * @param {View} view
   * @param {(value: number, part: number) => void} visit gets each value, and the fraction of the view that it covers
   */
  over({ from, until }, visit) {
    for (let at = this.indexAt(from); at < this.times.length && this.times[at] < until; ++at) {
      const length = Math.min(until, this.times[at + 1] ?? Infinity) - Math.max(from, this.times[at]);
      visit(this.values[at], length / (until - from));
    }
  }
}

/** A part of a run in which every change is known. */
class Stretch {
  /**
   * @param {Run} run
   * @param {StretchColumns} columns
   */
  constructor(run, columns) {
    this.from = columns.from;
    this.until = columns.until;
    const forEachLane = (/** @type {number} */ initial) => new Map(run.tasks.map((lane) => [lane.task, new Steps(initial)]));
    this.places = forEachLane(AWAY);
    this.priorities = forEachLane(NaN);
    this.runners = run.cpus.map(() => new Steps(-1));
    this.waiters = new Steps(0);

    const where = run.names.map(() => AWAY);
    let waiting = 0;
    this.replay(columns.places, (time, task, place) => {
      this.runners[where[task]]?.add(time, -1);
      this.runners[place]?.add(time, task);
      waiting += Number(place === WAITING) - Number(where[task] === WAITING);
      this.waiters.add(time, waiting);
      this.places.get(task)?.add(time, place);
      where[task] = place;
    });
    this.replay(columns.priorities, (time, task, priority) => this.priorities.get(task)?.add(time, priority));
    /** @type {{time: number, task: number, text: string}[]} */
    this.reasons = [];
    this.replay(columns.reasons, (time, task, index) => this.reasons.push({ time, task, text: run.reasons[index] ?? "" }));
  }

  /**
   * @param {number[]} triples
   * @param {(time: number, task: number, value: number) => void} visit
   */
  replay(triples, visit) {
    let time = this.from;
    for (let at = 0; at < triples.length; at += 3) visit(time += triples[at], triples[at + 1], triples[at + 2]);
  }

  /**
   * Returns the interval around `time` for which the task stays in one place. It is not whole if it
   * reaches an edge of the stretch, beyond which nothing is known.
   * @param {number} task
   * @param {number} time
   */
  intervalAt(task, time) {
    const steps = this.places.get(task) ?? new Steps(AWAY);
    const at = steps.indexAt(time);
    const [from, until] = [steps.times[at], steps.times[at + 1]];
    const isWhole = (from > this.from || from === 0) && until !== undefined;
    return { from, until: until ?? this.until, isWhole, before: steps.values[at - 1] ?? AWAY, after: steps.values[at + 1] ?? AWAY };
  }

  /**
   * Returns the tasks that run on the CPU in the view, with their times, the longest first.
   * @param {number} cpu
   * @param {View} view
   */
  runnersOn(cpu, view) {
    /** @type {Map<number, number>} */
    const times = new Map();
    this.runners[cpu]?.over(view, (task, part) => {
      if (task >= 0) times.set(task, (times.get(task) ?? 0) + part * (view.until - view.from));
    });
    return [...times].sort((one, other) => other[1] - one[1]);
  }

  /**
   * Returns the last reason that was given for the task's wait in the view, or "".
   * @param {number} task
   * @param {View} view
   */
  reasonIn(task, { from, until }) {
    return this.reasons.filter((reason) => reason.task === task && reason.time >= from && reason.time < until).at(-1)?.text ?? "";
  }

  /**
   * Returns the last PR at which the task runs or waits in the view, which is also what a slot holds.
   * @param {number} task
   * @param {View} view
   */
  priorityIn(task, { from, until }) {
    const [places, priorities] = [this.places.get(task), this.priorities.get(task)];
    if (!places || !priorities) return NaN;
    const halfNanosecond = 0.5;
    const last = places.indexAt(until - halfNanosecond);
    const end = places.values[last] === AWAY ? places.times[last] : until;
    return end > from ? priorities.values[priorities.indexAt(end - halfNanosecond)] : NaN;
  }
}

/** The data behind the lanes of one run. A lane is the row of one CPU or one task in the timeline. */
class Lanes {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.stretches = run.stretches.map((columns) => new Stretch(run, columns));
  }

  /** @param {number} task */
  nameOf(task) {
    return this.run.names[task] || "another task";
  }

  /**
   * Returns the exact stretch that holds the whole view, if there is one.
   * @param {View} view
   */
  stretchOf({ from, until }) {
    return this.stretches.find((stretch) => from >= stretch.from && Math.min(until, this.run.elapsed) <= stretch.until);
  }

  /** @param {View} view */
  slotOf({ from, until }) {
    return Math.floor((from + until) / 2 / this.run.slot);
  }

  /**
   * @param {number} cpu
   * @param {View} view
   * @returns {Sample}
   */
  ofCpu(cpu, view) {
    const { busy, task } = this.run.cpus[cpu];
    const stretch = this.stretchOf(view);
    if (!stretch) {
      return { run: (busy[this.slotOf(view)] ?? 0) / 100, wait: 0, throttled: 0, partner: task[this.slotOf(view)] ?? -1 };
    }
    const sample = { run: 0, wait: 0, throttled: 0, partner: -1 };
    let lead = 0;
    stretch.runners[cpu].over(view, (runner, part) => {
      if (runner < 0) return;
      sample.run += part;
      lead += runner === sample.partner ? part : -part;
      if (lead < 0) [sample.partner, lead] = [runner, -lead];
    });
    return sample;
  }

  /**
   * @param {TaskColumns} lane
   * @param {View} view
   * @returns {Sample}
   */
  ofTask(lane, view) {
    const stretch = this.stretchOf(view);
    if (!stretch) {
      const slot = this.slotOf(view);
      const [run, wait, throttled] = [lane.run, lane.wait, lane.throttled].map((column) => (column?.[slot] ?? 0) / 100);
      return { run, wait, throttled, partner: -1 };
    }
    const sample = { run: 0, wait: 0, throttled: 0, partner: -1 };
    stretch.places.get(lane.task)?.over(view, (place, part) => {
      if (place === WAITING || place === THROTTLED) sample.wait += part;
      if (place === THROTTLED) sample.throttled += part;
      if (place >= 0) [sample.run, sample.partner] = [sample.run + part, place];
    });
    return sample;
  }

  /**
   * Returns the last PR at which the task runs or waits in the view, or NaN if it does neither.
   * @param {TaskColumns} lane
   * @param {View} view
   */
  priorityOf(lane, view) {
    const stretch = this.stretchOf(view);
    if (stretch) return stretch.priorityIn(lane.task, view);
    const slot = this.slotOf(view);
    return lane.run[slot] + lane.wait[slot] > 0 ? lane.priority[slot] : NaN;
  }

  /**
   * The mean number of tasks that wait for a CPU.
   * @param {View} view
   */
  waitingIn(view) {
    const stretch = this.stretchOf(view);
    if (!stretch) return (this.run.waiting[this.slotOf(view)] ?? 0) / 100;
    let mean = 0;
    stretch.waiters.over(view, (count, part) => { mean += count * part; });
    return mean;
  }
}
