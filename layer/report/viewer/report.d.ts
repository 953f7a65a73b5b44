// The members of the report that the viewer reads. docs/report-format.md has them all.

type Triple = [number, number, number];
type Span = [number, number];

interface Frame {
  function?: string;
  file?: string;
  line?: number;
  module?: string;
  offset?: number;
}
interface ShaderName {
  name?: string;
  hash?: string;
  workgroup_size?: Triple;
}
interface ResourceName {
  kind: string;
  name?: string;
  handle?: string;
  part?: string;
  size?: number;
}
interface Gain {
  estimated_ns: number;
  low_ns: number;
  high_ns: number;
}
type Masks = Record<string, string>;

interface Side {
  command?: string;
  label?: string;
  command_buffer?: string;
  shader?: ShaderName;
  site?: Frame[];
  index?: number;
  queue?: number;
  submission?: number;
  effect?: string;
  resource?: ResourceName;
  set?: number;
  binding?: number;
  variable?: string;
  invocation?: Triple;
  source?: { file: string; line: number; text: string };
}

interface Finding {
  kind: string;
  certainty?: string;
  count: number;
  fingerprint?: string;
  title?: string;
  message?: string;
  device?: number;
  first?: Side;
  second?: Side;
  site?: Frame[];
  label?: string;
  shader?: ShaderName;
  shared?: string;
  doubt?: string;
  settle?: string;
  cause?: string;
  cure?: string;
  evidence?: string;
  sampled?: boolean;
  at_stake_ns?: number;
  gain?: Gain;
}

interface GraphNode {
  id: number;
  kind: string;
  level: number;
  command?: number;
  label?: number;
  unresolved?: number;
  site?: number;
  shader?: number;
  submission?: number;
  index?: number;
  groups?: Triple;
  accesses?: [number, string, number | string, number?][];
  access_count?: number;
  free_from?: number;
  relaxed_from?: number;
  start_ns?: number;
  end_ns?: number;
  duration?: { samples: number; median_ns: number; min_ns: number; max_ns: number };
  relaxed?: Span;
  reordered?: Span;
}

interface Edge {
  from: number;
  to: number;
  kind: string;
  ordered?: boolean;
  resource?: number;
  by?: string;
  barrier?: number;
}

interface Barrier {
  id: number;
  command?: number;
  site?: number;
  before: number;
  masks?: number;
  verdict: string;
  measured_idle_ns?: number;
}

interface GraphSubmission {
  number: number;
  queue?: number;
  first_node: number;
  node_count: number;
  follows?: number[];
}

interface Graph {
  device?: number;
  count?: number;
  submissions?: GraphSubmission[];
  nodes: GraphNode[];
  edges: Edge[];
  barriers?: Barrier[];
  critical_path?: number[];
  critical_path_ns?: number;
  positions?: { now: number; without_removable: number; fewest?: number; reordered?: number };
  estimate?: { measured_ns: number; gain?: Gain; reordered_gain?: Gain };
}

interface Cost {
  site?: number;
  barriers: number;
  removable: number;
  positions: number;
  measured_idle_ns?: number;
  gain?: Gain;
}

interface Audit {
  coverage?: { message?: string; whole_run?: boolean };
  barriers?: Record<string, number>;
  costs?: Cost[];
  estimate?: { basis?: string; measured_ns?: number; gain?: Gain };
  sites?: Frame[][];
  shaders?: ShaderName[];
  resources?: ResourceName[];
  texts?: string[];
  masks?: Masks[];
}

interface Pipeline extends ShaderName {
  device: number;
  subgroup_size?: number;
  shared_bytes: number;
  dispatches: number;
  mean_groups?: number;
  mean_fill?: number;
  groups_to_fill?: number;
  time_ns?: number;
  registers?: number;
  spills?: number;
  unknown?: string[];
  occupancy?: { share: number; limit: string; groups_per_core: number };
  statistics?: { name: string; value: number }[];
}

interface WaitSite {
  command: string;
  site?: Frame[];
  calls: number;
  blocked_ns: number;
  stalls: number;
  idle_ns: number;
}

interface HostTimeline {
  device: number;
  left_out_submissions: number;
  wait_sites: WaitSite[];
  submissions: {
    number: number;
    queue: number;
    dispatches: number;
    submit_ns: number;
    seen_ns?: number;
  }[];
  waits: { site: number; begin_ns: number; end_ns: number; stall?: boolean }[];
}

interface Samples {
  samples: number;
  median_ns: number;
  lower_quartile_ns: number;
  upper_quartile_ns: number;
}

interface DeviceTiming {
  name: string;
  method: string;
  refused_for_lack_of?: string;
  caveat?: string;
  resolution_ns: number;
  changes_schedule?: boolean;
  software_driver?: boolean;
  calibration?: { error_ns: number };
  overhead?: {
    adds_commands: boolean;
    host_ns_per_submission?: number;
    device_per_submission?: Samples;
    rewritten_shaders?: number;
    compile_ns?: number;
  };
  submissions?: Samples;
  untimed_submissions?: number;
  timed_dispatches?: number;
  overlapping_dispatches?: number;
  untimed_dispatches?: { reason: string; count: number }[];
}

interface Insertion {
  count: number;
  message: string;
  code?: string;
  command?: Side;
}

interface RunReport {
  schema: number;
  version?: string;
  program?: string;
  pid?: number;
  complete?: boolean;
  settings?: Record<string, unknown>;
  totals: Record<string, number | undefined>;
  devices?: { name: string; api_version?: string; software?: boolean }[];
  not_checked?: { kind: string; count: number; message: string; first?: Side }[];
  findings: Finding[];
  graphs?: Graph[];
  audit?: Audit;
  pipelines?: Pipeline[];
  timelines?: HostTimeline[];
  timing?: {
    method: string;
    requested?: string;
    changes_schedule?: boolean;
    devices?: DeviceTiming[];
  };
  steering?: { insertions?: Insertion[]; not_cured?: Insertion[] };
}

type Child = Node | string | number | false | null | undefined;

/** One tab. It is built when first opened. */
interface View {
  element: HTMLElement;
  /** Called with the numbers that follow the tab's name in the address. */
  show?: (place: number[]) => void;
  /** True if the view used the key. */
  key?: (event: KeyboardEvent) => boolean;
  redraw?: () => void;
}
