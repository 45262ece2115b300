
# The copy of @ORIGINAL@, with the code that it shares with its family. List any new source file here.
set(policy_sources
  @SOURCES@)
target_sources(scheduler PRIVATE ${policy_sources})
target_include_directories(scheduler PRIVATE .)
set_source_files_properties(${policy_sources} PROPERTIES COMPILE_DEFINITIONS plugsched_entry=original_entry)
# Hidden symbols keep two builds apart when one process loads both.
set_target_properties(scheduler PROPERTIES C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
# Fused multiply-adds would make floating-point results depend on the processor.
target_compile_options(scheduler PRIVATE -ffp-contract=off)
