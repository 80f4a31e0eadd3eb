"""A copy against its model.

    both drawings → parts and short edges → the model placed on the copy → parts matched to ink
                    tracing                 placing                        matching

The second line names the modules; `comparing` takes the steps in turn.
"""
