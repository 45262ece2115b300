#include "framework/model/draw.h"

namespace plugsched {

[[gnu::noinline]] Duration DrawFrom(const Distribution& distribution, const Workload& workload,
                                    Random& random) {
  const auto scaled_by = [&](int64_t deviate) {
    return Duration(Random::TimesExp(distribution.scale.count(),
                                     distribution.spread * deviate / Random::kOne,
                                     kLongestRun.count()));
  };
  switch (distribution.shape) {
    case Distribution::Shape::kLogNormal: return scaled_by(random.Normal());
    case Distribution::Shape::kPareto:
      // The exponential distribution has no memory, so the remainder is its truncated form.
      return scaled_by(random.Exponential(Random::kOne) % distribution.cutoff);
    case Distribution::Shape::kSamples:
      return (*distribution.samples)[random.Between(0, std::ssize(*distribution.samples) - 1)];
    case Distribution::Shape::kChoice: break;
  }
  int64_t ticket = random.Between(0, Distribution::kWholeWeight - 1);
  const Distribution::Option* chosen = distribution.options.data();
  while ((ticket -= chosen->weight) >= 0) ++chosen;
  return Draw(chosen->span, workload, random);
}

}  // namespace plugsched
