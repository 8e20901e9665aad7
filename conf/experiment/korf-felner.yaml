name: korf-felner
title: "Pattern databases and a learned heuristic on Korf's hundred 15-puzzles"
notes:
  - IDA* skips only the move back to the parent here, as the published counts do. Its default, which also skips
    duplicate move sequences, generates fewer nodes.
steps:
  - each: {heuristic: [manhattan, linear_conflict]}
    out: $heuristic
    run: solve instances=korf100 heuristic=$heuristic search=idastar search.prune=parent
  - each: &partitions {partition: [5-5-5, 6-6-3, 7-8]}
    out: pdb-$partition
    run: solve instances=korf100 heuristic=pdb heuristic.partition=$partition heuristic.reflect=false
      label="pdb $partition" search=idastar search.prune=parent
  - each: *partitions
    out: pdb-$partition-reflected
    run: solve instances=korf100 heuristic=pdb heuristic.partition=$partition heuristic.reflect=true
      label="pdb $partition, reflected" search=idastar search.prune=parent
  - out: pdb-5-5-5-guided
    run: solve instances=korf100 heuristic=pdb heuristic.partition=5-5-5 heuristic.reflect=true
      label="pdb 5-5-5, reflected" search=idastar search.prune=parent search.guide=learned
  - out: learned
    run: solve instances=korf100 heuristic=learned
