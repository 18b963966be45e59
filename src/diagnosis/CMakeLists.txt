linefill_library(diagnosis USES base ledger machine profile symbols
  FOLDERS common kernel memory core runtime)
