# bnlearn's side of a job, printed as one.py prints it: Rscript bnlearn.R JOB SAMPLES
library(bnlearn)
arguments <- commandArgs(trailingOnly = TRUE)
job <- arguments[1]
if (job != "sample") cases <- read.csv("complete.csv", colClasses = "factor")
if (job %in% c("sample", "fit")) net <- read.bif("model.bif")
work <- switch(job,
  sample = function() mean(rbn(net, as.integer(arguments[2]))$v0 == "s0"),
  fit = function() bn.fit(bn.net(net), cases)$v0$prob,
  learn_tan = function() bn.fit(tree.bayes(cases, "v0"), cases)$v0$prob,
  structure = function() numeric(0 * narcs(hc(cases)))
)
answer <- work()
answered <- as.numeric(Sys.time())
warm <- system.time(work())[["elapsed"]]
cat(sprintf("[%.4f, %.4f, [%s]]", answered, warm, paste(answer, collapse = ", ")))
