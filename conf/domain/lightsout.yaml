name: lightsout
_target_: search.domains.lights_out.LightsOut
