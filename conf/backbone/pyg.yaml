_target_: fairsweep.backbones.pyg.PyG
name: pyg
layer: GCNConv # any class of torch_geometric.nn.conv
depth: 1
width: 16
options: {} # passed to the layer, as in backbone.options.heads=2
