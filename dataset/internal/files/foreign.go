package files

import (
	"fmt"
	"strings"
)

// foreignFormats are known by their first bytes, and not read.
var foreignFormats = []struct{ magic, name, cure string }{
	{"MATLAB 5", "a MATLAB file",
		"write it as CSV with writetable, or in Python pass scipy.io.loadmat's arrays to numpy.savez"},
	{"MATLAB 7", "a MATLAB file", "write it as CSV with writetable, or in Python pass h5py's arrays to numpy.savez"},
	{"\x89HDF", "an HDF5 file", "in Python, pass h5py's arrays to numpy.savez, or use pandas.read_hdf and to_parquet"},
	{"ULog\x01", "a ULog file", "convert it with ulog2csv from pyulog, and name the folder of its topics"},
	{"#ROSBAG", "a ROS bag", "write each topic with `rostopic echo -b FILE -p TOPIC > TOPIC.csv`, and name their folder"},
	{"\x89MCAP", "an MCAP file", "write each topic as CSV, with Python's mcap or rosbags package or PlotJuggler, " +
		"and name their folder"},
	{"SQLite format 3", "a ROS 2 bag or another SQLite database",
		"write each topic or table as CSV, and name their folder"},
	{"FEA1", "Feather version 1", "write it again as version 2, the default since 2020"},
	{"PARE", "encrypted Parquet", "write it again without encryption"},
	{"\xd0\xcf\x11\xe0", "an old or encrypted spreadsheet workbook", "save it as xlsx or CSV"},
	{"\x80\x04", "a Python pickle", "load it in Python, and write it with to_parquet or numpy.savez"},
	{"\x80\x05", "a Python pickle", "load it in Python, and write it with to_parquet or numpy.savez"},
	{"\xfd7zXZ", "compressed with xz", "unpack it, or compress it with gzip or zstd"},
	{"BZh", "compressed with bzip2", "unpack it, or compress it with gzip or zstd"},
}

// foreignError names the format of a file that begins with head, or is nil.
func foreignError(path, head string) error {
	for _, f := range foreignFormats {
		if strings.HasPrefix(head, f.magic) {
			return fmt.Errorf("%s: it is %s, which is not read; %s", path, f.name, f.cure)
		}
	}
	return nil
}
