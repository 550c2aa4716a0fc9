"""What each panel's tooltip says, by the panel's title."""

TOOLTIPS = {
    "Responses": "How strongly each <b>module</b> answers the probe. Coloured ones are the group.",
    "Levels": (
        "<b>Familiarity</b>: how near the probe lies to the training views, relative to random "
        "shapes. <b>Superordinate</b> level: the modules that reach half of the strongest "
        "response. <b>Basic</b> level: the strongest module. <b>Subordinate</b> level: the shape "
        "on the map with the most similar responses."
    ),
    "Nearest": "The winning module's reference, and the shape whose whole pattern is most alike.",
    "One winner, two shapes": "The pair on which the chorus most outdoes its winner.",
    "Their patterns": "The same module wins, but the other modules answer differently.",
    "Two shapes with one winner": (
        "Eight views of each shape are remembered, and eight others go to the nearer memory: by "
        "all the responses, by the winner's response alone, or by which module won."
    ),
    "How fine a difference?": "A reference, against itself morphed part of the way to another.",
    "Neighbours": "The most alike by their patterns. A flat map may put them further off.",
    "Shepard diagram": (
        "Each dot is a pair of shapes. On a perfect map, more unlike pairs are further apart, "
        "and every dot lies on the line. <b>Stress</b> measures their scatter about it."
    ),
    "Judgement": "The row is seen, perhaps in fog, and the column is remembered clearly.",
    "Similarity": "Up to twelve shapes: the pair, the context, and then the first of the rest.",
    "Asymmetry": "Where this is positive, the row is more like the column than the reverse.",
    "Fog": "Fog weakens all responses alike. That misleads distance, but not equations 1 and 2.",
    "sharpness": "At 1, each module is a feature that a shape has or lacks, as in Tversky's model.",
    "The pair": "In equation 2, whatever the whole context shares counts for less.",
    "Morph": "Any two shapes, or the probe. A family's parameters move; a glyph's ink travels.",
    "Along the way": "The paper's first claim is that these change smoothly.",
    "Three claims": (
        "The paper's claims, measured on the patterns and not on the map. A blend mixes three "
        "references at random. It is in the hull if a mixture of their patterns comes within 5% of "
        "its own. Cells are best kept by very unlike references: tick only pig, cat and giraffe, "
        "and widen the tuning."
    ),
    "Pattern": "The inverse of the chorus: from responses back to a shape.",
    "The blend": "The mixture of references whose patterns add up most nearly to yours.",
    "Its shares": "How much of each reference is in the blend.",
    "Shown to the chorus": "Responses don't add up exactly, so the two rows may differ.",
    "The shapes": "Points in a plane of parameter space. Only the ringed shapes have modules.",
    "From the chorus": (
        "The paper's Figure 3. Patterns are laid out by nonmetric scaling, and then moved, turned "
        "and scaled as one to fit the true points."
    ),
    "From raw pictures": "The control: the same, from distances between the pictures' pixels.",
    "What was seen": "No module was trained on these views.",
    "Fit": (
        "<b>Congruence</b> is the cosine between the true and the recovered distances, and "
        "<b>rank ρ</b> the correlation of true with perceived ones. The paper's "
        "Procrustes distance is on a scale that it doesn't give, so it is compared with chance."
    ),
    "The three kinds of change": "Each leads away from a view that the module hasn't seen.",
    "Tuning": "The paper's Figure 2: a module minds a change of shape more than one of view.",
}
