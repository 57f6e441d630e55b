// Where ranks go, and ways to see it.
#include "cli/options/table.hpp"
#include "plan/words.hpp"

namespace muster::cli {
namespace {

constexpr Option placement_options[] = {
    {"--map-by", "POLICY",
     "Deal the ranks by slot, node, package, numa, l3cache, core, hwthread, ppr:N:OBJECT, seq or "
     "rankfile:FILE=NAME. Modifiers follow: :PE=N, :SPAN, :OVERSUBSCRIBE and others.",
     [](Draft& d, Values v) { plan::read_map_by(v.first, d.policy, d.listing); }},
    {"--rank-by", "POLICY", "Number the ranks by slot, node, fill, span or an object.",
     [](Draft& d, Values v) { plan::read_rank_by(v.first, d.policy); }},
    {"--bind-to -binding", "POLICY",
     "Bind each rank to none, hwthread, core, l3cache, numa, package, cpu-list, rr or user:LIST. "
     "The default is an equal share of the host's cores.",
     [](Draft& d, Values v) { plan::read_bind_to(v.first, d.policy); }},
    {"-ppn -perhost", "N", "Give each host N ranks in turn, and go round again if more are left.",
     [](Draft& d, Values v) { d.policy.mapping.per_turn = plan::parse_count(v.first); }},
    {"-N -npernode", "N", "Give each host N ranks, and no more.",
     [](Draft& d, Values v) { d.ranks_per_host = plan::parse_count(v.first); }},
    {"--rankfile -rf", "FILE", "Place each rank as FILE says: rank 0=host slot=0-3.",
     [](Draft& d, Values v) { d.listing = {plan::Listing::Kind::rankfile, v.text()}; }},
    {"--cpus-per-proc --cpus-per-rank", "N", "Bind each rank to N cores.",
     [](Draft& d, Values v) { plan::read_map_by(":PE=" + v.text(), d.policy, d.listing); }},
    {"--gpus-per-proc", "N", "Give each rank N of the visible GPUs, and the cores nearest to them.",
     [](Draft& d, Values v) {
       d.policy.gpus_per_rank = v.first == "auto" ? 0 : plan::parse_count(v.first, 0);
     }},
    {"--cpu-set --cpu-list", "CORES", "Use only these cores, counted from 0: 0-3,8.",
     [](Draft& d, Values v) { plan::read_cpu_list(v.first, d.policy); }},
    {"--use-hwthread-cpus", "", "Count each hardware thread as a core.",
     [](Draft& d, Values) { d.policy.hwthreads = true; }},
    {"-membind", "POLICY",
     "Take memory by firsttouch, bind, preferred or interleave; :NODES names the NUMA nodes.",
     [](Draft& d, Values v) { plan::read_memory_binding(v.first, d.policy); }},
    {"--oversubscribe", "", "Allow more ranks than an allocation or a pool has slots.",
     [](Draft& d, Values) { d.policy.oversubscribe = true; }},
    {"--nooversubscribe", "", "Refuse more ranks than slots.",
     [](Draft& d, Values) { d.policy.oversubscribe = false; }},
    {"--nolocal -skip-launch-node", "", "Run no rank on this host.",
     [](Draft& d, Values) { d.policy.no_local = true; }},
};

constexpr Option inspection_options[] = {
    {"--dry-run --do-not-launch", "", "Draw where each rank would go, and start nothing.",
     [](Draft& d, Values) { d.launch.dry_run = true; }},
    {"--topology", "FILE", "A dry run for hosts like the one in this hwloc XML file.",
     [](Draft& d, Values v) {
       d.launch.topology_file = d.absolute(v.first);
       d.launch.dry_run = true;
     }},
    {"--report-bindings --display-map --display-allocation", "",
     "Draw where each rank goes, on stderr, and run the job.",
     [](Draft& d, Values) { d.job.report_bindings = true; }},
    {"--report -print-all-exitcodes", "", "Afterwards, show each rank's status, time and memory.",
     [](Draft& d, Values) { d.launch.report = true; }},
    {"--trace", "FILE", "Write the same as a timeline that Perfetto opens.",
     [](Draft& d, Values v) { d.launch.trace_file = d.absolute(v.first); }},
    {"--verbose -v", "", "Say which settings Muster gives the MPI, and why.",
     [](Draft& d, Values) { d.job.verbose = true; }},
};

}  // namespace

constinit const Topic placement_topic{"Placement", placement_options};
constinit const Topic inspection_topic{"Seeing what happens", inspection_options};

}  // namespace muster::cli
