// The data that page.cc, summary.cc and op_columns.cc put in the page. A `Ref` is a position in
// the pool, an array that holds each string, column and picture once.

type Ref = number;
type Tone = "plain" | "bold" | "dim" | "good" | "warning" | "bad";
type Unit = "count" | "bytes" | "ms" | "share";

/** Some ops of one plan, as pairs of first and last. */
interface Part {
  plan: number;
  runs: [number, number][];
  /** Set if they are the ops on either side of a switch. */
  switchName: string;
}

type Field = [label: string, text: string];

interface Item {
  title: string;
  tag: string;
  tone: Tone;
  figure: string;
  text: string;
  fields: Field[];
  details: Field[];
  link: Part;
}

interface TextTable {
  columns: { heading: string; right: boolean }[];
  rows: [string, Tone][][];
}

interface Section {
  heading: string;
  intro: string;
  folded: boolean;
  items: Item[];
  table: TextTable | null;
  code: string;
}

/** One with a hint is set large; the others share a line. */
interface Fact {
  label: string;
  value: string;
  hint: string;
}

/** Its partition is negative if it has none. */
type Segment = [device: string, ops: number, cost: number, unsupported: boolean, partition: number];

interface Summary {
  label: string;
  brief: string;
  title: string;
  model: string;
  target: string;
  headline: string;
  tone: Tone;
  warnings: string[];
  /** What is wrong, how sure that is, and what to do. */
  answers: { text: string; link: Part }[];
  /** Before and after, in place of `devices` and `facts`. */
  totals: TextTable | null;
  devices: Fact[];
  facts: Fact[];
  /** False if some device has no costs, so that only the count of ops can weigh a segment. */
  costsCompare: boolean;
  segments: Segment[];
  switches: Part[];
  sections: Section[];
  changeTone: Tone;
  /** The target and the compute units, for the names of exports. */
  fileTag: string;
  notes: string[];
}

type TextKey =
  | "position" | "op" | "output" | "shape" | "inputs" | "device" | "supported" | "why" | "reason"
  | "verdicts" | "parts" | "module" | "source" | "predicted" | "actual" | "change" | "confidence"
  | "doubt";
/** A `twin` is the same op in the page's other plan: negative if it has none, null if unsaid. */
type NumberKey = "segment" | "partition" | "twin" | "cost" | "latency_ms" | "measured_ms" | "flops" | "bytes";

interface OpColumns {
  /** Columns of references to strings, one for each op. */
  texts: Record<TextKey, Ref>;
  /** Columns of numbers, null where unknown. */
  numbers: Record<NumberKey, Ref>;
  figures: { key: string; label: string; unit: Unit; column: Ref }[];
  /** A column of the ops that each op reads. */
  producers: Ref;
}

/** See diagram/flow.h. */
interface FlowRow {
  kind: "ends" | "card" | "gap" | "open" | "close";
  count: number;
  heading: string;
  figure: string;
  lines: [string, Tone][];
  lanes: { device: string; badge: string }[];
  sign: string;
  switches: { lane: number; size: string; tensors: string; pen: string; part: Part }[];
  part: Part;
}

/** Either flows side by side, or a picture in which the element "part-N" stands for `parts[N]`. */
type Diagram = { label: string; preferred: boolean; notes: string[] } & (
  | { flows: FlowRow[][] }
  | { svg: Ref; parts: Part[] }
);

interface Plan extends Summary, OpColumns {
  diagrams: Diagram[];
}

interface ReportData {
  schema: 1;
  choice: string;
  first: number;
  plans: Plan[];
}

type Op = Record<TextKey, string> &
  Record<NumberKey, number | null> & {
    index: number;
    figures: (number | null)[];
    producers: number[];
  };

/** A number that ops have, such as their cost or their cycles. */
interface Measure {
  key: string;
  label: string;
  unit: Unit;
  value: (op: Op) => number | null;
}

/** The ops of the finding, segment, switch or shape that was chosen. */
interface Scope {
  label: string;
  ops: Set<number>;
  part: Part | null;
}

interface State {
  plan: number;
  /** The label of the diagram that the reader chose, or empty. */
  diagram: string;
  weigh: "cost" | "ops";
  scope: Scope | null;
  device: string;
  type: string;
  search: string;
  /** The key of the measure that the reader chose, or empty. */
  measure: string;
  sort: { key: TextKey | "measure"; descending: boolean };
  current: number | null;
}
