# Copy this file, uncomment what you change, and pass it as params_file:=FILE or --params-file FILE.
# docs/nodes.md gives each parameter's default and range.
/**/wearer_id:
  ros__parameters:
    device: auto
    # detector: /models/my-detector   # a Hugging Face name, or a folder
    # weights: /models/my-weights     # from 'crossview train'
    # min_confidence: 0.95            # name fewer wearers, more surely
    # forced_choice: true

# /**/co_interest:
#   ros__parameters:
#     theta_deg: 40.0
#     method: paper
#     window_s: 3.0                   # paper: steadier, and slower to follow a change
#     delta: 0.4                      # paper: for crowds in which fewer than half watch
