#include "targets/apple/records/readers.h"

#include <llvm/ADT/STLExtras.h>

#include "targets/apple/units.h"

namespace seamline::apple {

std::vector<RecordReader> RecordReaders() {
  return {{"analytics", ReadAnalytics, FinishRecord},
          {"segmentation-log", ReadSegmentationLog, FinishRecord},
          {"device-log", ReadDeviceLog, FinishRecord},
          {"json", ReadJsonRecord, FinishRecord},
          {"segmentation-csv", ReadSegmentationCsv, FinishRecord}};
}

void FinishRecord(Record& record) {
  record.dialect = "mil";
  record.unrecorded = {Symbol("mil.classify")};  // Core ML runs it itself
  const Units units = ParseUnits(record.units).value_or(Units::kAll);
  record.accelerator = units == Units::kCpuOnly
                           ? Device::kCpu
                           : UnitChoices()[static_cast<size_t>(units)].accelerator;
  // MLComputePlan lists only the devices that the units allow, and the GPU takes nearly every op
  // that the ANE does.
  const auto lists = [&](Device device) {
    return llvm::any_of(record.ops, [&](const RecordedOp& op) {
      return op.supported && op.supported->contains(device);
    });
  };
  if (record.units.empty() && lists(kNeuralEngine) && !lists(Device::kGpu)) {
    record.likely_units = UnitsName(Units::kCpuAndNe);
    record.likely_because = "it never lists the GPU";
  }
}

}  // namespace seamline::apple
