# Sokoban, on one level, so that nothing is downloaded.
- each: {heuristic: [matching, learned]}
  out: best-first/sokoban-$heuristic
  run: >-
    solve domain=sokoban heuristic=$heuristic
    state=##########|#-.--#--.#|#-$-$----#|#--#-##$-#|#.---$---#|##-#--#--#|#@----.--#|##########
