# Copy this file, uncomment what you change, and pass it as params_file:=FILE or --params-file FILE.
# docs/nodes.md gives each parameter's default and range. Write 1.0, not 1, for a number.

# A perception node takes the same, under /**/perception_CAMERA.
/**/wearer_id:
  ros__parameters:
    device: auto                      # or cpu, cuda, cuda:1
    # rig: /robot/rig.yaml            # the launch argument wins
    # method: fused                   # add PEN's evidence to the layout's; or pen alone
    # min_confidence: 0.95            # name fewer wearers, more surely
    # forced_choice: true             # always name somebody
    # key_interval_s: 0.0             # detect in every frame, on a fast machine
    # sync: strict                    # complete sets of pictures only; a dead camera stops all
    # input_reliability: best_effort  # never have a camera resend over a poor link
    # detector: /models/my-detector   # a Hugging Face name, or a folder
    # masks: facebook/sam2.1-hiera-tiny
    # weights: /models/my-weights     # from 'crossview train'
    # precision: float32              # or int8, half; auto takes the fastest that works
    # plain: true                     # the slow baseline
    # line_matches is for recordings only.

# /**/co_interest:
#   ros__parameters:
#     min_confidence: 0.8             # fewer false alarms, and later answers
#     method: paper
#     variant: code                   # paper: as its authors' code has it
#     window_s: 3.0                   # paper: steadier, and slower to follow a change
#     theta_deg: 40.0                 # paper: this near a look direction is in view
#     delta: 0.4                      # paper: for crowds in which fewer than half watch
#     lookahead_s is for recordings only.
