"""The one way from files to an output. A command gives it a `Job`.

    files ─▶ parts ─▶ tasks ─▶ batches ─▶ job.work ─▶ job.write ─▶ output
                             └───── in the workers ─┘

`tasks` cuts the files up, `workers` does the tasks and gives their results in order, and `run`
holds the output, the faults and the exit status.
"""
